"""Model folders, and their comparison with AutoTokenizer."""

import json

from compare import shrink, stored_ids
from harness import ROOT, write_jsonl
from references import auto_tokenizer

CASES = ROOT / "tests/cases"


def write_settings(folder, **files):
    """Each keyword is the name of a JSON file."""
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder


def documents_of(tool, model, *arguments):
    """The ids of each document, and the run's messages."""
    tool.model = model
    messages = tool.convert(*arguments, "--overwrite").stderr
    return list(stored_ids(tool)), messages


def check_whole_documents(tool, folder, texts, *flags):
    """Compares with AutoTokenizer at its defaults, so with its BOS. Returns the run's messages."""
    library = auto_tokenizer(folder)
    corpus = write_jsonl(tool.folder / "texts.jsonl", texts)
    tool.model = folder
    messages = tool.convert(corpus, "--special-tokens=parse", "--overwrite", *flags).stderr
    around = library.encode("")
    eos = library.sep_token_id if library.eos_token_id is None else library.eos_token_id
    end = [] if library.encode("a")[-1] == eos else [eos]
    found = stored_ids(tool)
    for at in range(0, len(texts), 500):
        batch = texts[at : at + 500]
        for text, ids in zip(batch, library(batch, verbose=False)["input_ids"], strict=True):
            if ids == around:
                continue
            expected = ids + end
            # A text that has its own BOS or EOS does not get a second one.
            if around[:1] == ids[:1] == ids[1:2] and text.startswith(library.decode(ids[:1])):
                del expected[0]
            if text.endswith(library.decode([eos])):
                del expected[-1]
            if (own := next(found)) != expected:
                raise AssertionError(shrink(text, own, expected))
    assert next(found, None) is None
    assert tool.report()["vocab_size"] == len(library), tool.report()["vocab_size"]
    return messages
