import json
from itertools import islice

import pytest
from reader import expected_ids, ids_in


@pytest.mark.parametrize("name", ["llama2", "mistral", "nerdstash", "t5"])
def test_real_models_on_real_corpora(tool, real_data, name):
    lines = []
    for corpus, count in (("en", 500), ("ru", 300), ("zh", 400), ("multi", None)):
        with (real_data / f"corpora/{corpus}.jsonl").open("rb") as file:
            lines += islice(file, count)
    (tool.folder / "a.jsonl").write_bytes(b"".join(lines))
    tool.model = real_data / "tokenizers" / name
    tool.convert("a.jsonl", ranks=2)
    texts = [json.loads(line)["text"] for line in lines]
    assert ids_in(tool.output) == expected_ids(tool.model / "tokenizer.model", texts)
    assert tool.report()["encoder"].startswith("libsentencepiece" if name == "t5" else "tuned")
