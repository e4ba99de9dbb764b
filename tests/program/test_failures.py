"""Each failure gives one message and its exit status on all ranks, and leaves no index."""

import pytest
from harness import only_complaint, write_jsonl
from reader import expected_ids, ids_in

pytestmark = pytest.mark.parametrize("ranks", [None, 3])


def test_a_missing_input(tool, corpus, ranks):
    assert "nowhere.jsonl: No such file" in tool.refusal(corpus, "nowhere.jsonl", ranks=ranks)
    assert not tool.output.exists()


@pytest.mark.parametrize("policy", ["fail", "skip"])
def test_a_wrong_field(tool, corpus, ranks, policy):
    message = tool.refusal(corpus, "--field", "body", "--bad-records", policy, ranks=ranks)
    assert message.endswith('byte 0: no field "body" (found "id", "text"); use --field text')
    assert not tool.output.exists()


def test_a_broken_model(tool, corpus, ranks):
    (tool.folder / "cut.model").write_bytes(tool.model.read_bytes()[:5000])
    assert "cut.model is damaged" in tool.refusal(corpus, "--tokenizer", "cut.model", ranks=ranks)
    assert "no.model: No such file" in tool.refusal(corpus, "--tokenizer", "no.model", ranks=ranks)


def test_an_output_that_cannot_be_made(tool, corpus, ranks):
    (tool.folder / "file").touch()
    message = tool.refusal(corpus, "--output", "file/dataset", ranks=ranks)
    assert "cannot create the folder file/dataset" in message


# The limits stop the ids' own writes, and HDF5's while it writes and while it closes.
@pytest.mark.parametrize(("copies", "kib"), [(20, 200), (1, 20), (0, 13)])
def test_a_write_that_fails_midway_and_the_run_that_finishes_it(tool, texts, ranks, copies, kib):
    texts = texts * copies or ["a"] * 200
    corpus = write_jsonl(tool.folder / "a.jsonl", texts)
    limited = ["bash", "-c", f'ulimit -f {kib}; exec "$@"', "-"]
    # MPI's shared memory is a file too, so here the ranks talk over loopback.
    settings = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}
    message = tool.refusal(corpus, ranks=ranks, wrapper=limited, environment=settings)
    assert "cannot write" in message
    assert "File too large" in message
    assert not list(tool.output.glob("**/*.partial"))
    tool.convert(corpus)
    assert ids_in(tool.output) == expected_ids(tool.model, texts)


def test_a_bad_record_on_the_last_rank(tool, corpus, ranks):
    content = corpus.read_bytes()
    (tool.folder / "a.jsonl").write_bytes(content + b'{"text": "cut short\n')
    message = tool.refusal("a.jsonl", ranks=ranks)
    assert f"a.jsonl, byte {len(content)}: invalid JSON: a string is not closed" in message
    assert "--bad-records skip" in message


def test_a_damaged_file_among_the_inputs(tool, corpus, ranks):
    (tool.folder / "a.jsonl").write_bytes(b"\x1f\x8b\x08")
    assert "a.jsonl is damaged" in tool.refusal(corpus, "a.jsonl", ranks=ranks)
    assert not tool.output.exists()


@pytest.mark.parametrize("content", ["", "\n\n", '{"text": ""}\n'])
def test_no_documents(tool, ranks, content):
    (tool.folder / "a.jsonl").write_text(content)
    assert "no documents" in tool.refusal("a.jsonl", ranks=ranks)


def test_wrong_usage(tool, corpus, ranks):
    assert "--part-size" in tool.refusal(corpus, "--part-size", "lots", status=2, ranks=ranks)
    assert "no command" in only_complaint(tool.run("mill", status=2, ranks=ranks).stderr)


def test_a_wrong_field_behind_a_text_file(tool, corpus, ranks):
    (tool.folder / "README.md").write_text("About this corpus.\n")
    flags = ["--field", "body", "--bad-records", "skip"]
    assert 'no field "body"' in tool.refusal("README.md", corpus, *flags, ranks=ranks)
