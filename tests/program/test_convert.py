import json
import os
import subprocess

import h5py
import pytest
from harness import MPI_SETTINGS, ROOT, faults, write_jsonl
from reader import expected_ids, ids_in, read_dataset, reference


@pytest.mark.parametrize(
    ("ranks", "part_size"),
    [
        *[(None, None), (2, None), (3, "4099"), (7, "1K"), (7, "64K"), (7, "1G")],
        *(pytest.param(ranks, "1K", marks=pytest.mark.long) for ranks in (1, 2)),
    ],
)
def test_the_dataset_is_the_same_on_any_ranks_and_parts(tool, corpus, texts, ranks, part_size):
    tool.convert(corpus, *(["--part-size", part_size] if part_size else []), ranks=ranks)
    assert ids_in(tool.output) == expected_ids(tool.model, texts)
    assert tool.report()["ranks"] == (ranks or 1)
    assert (tool.output / "tokenizer/tokenizer.model").read_bytes() == tool.model.read_bytes()


@pytest.mark.parametrize("encoder", ["portable", "library"])
def test_every_encoder_gives_the_same_ids(tool, corpus, texts, encoder):
    tool.convert(corpus, "--encoder", encoder)
    assert ids_in(tool.output) == expected_ids(tool.model, texts)
    assert ("libsentencepiece" if encoder == "library" else encoder) in tool.report()["encoder"]


def test_a_unigram_model_is_tuned_and_the_run_names_the_version(tool, texts, unigram_model):
    tool.model = unigram_model
    texts = [*texts, "   ", "☃ snow ☃☃"]
    done = tool.convert(write_jsonl(tool.folder / "a.jsonl", texts), ranks=2)
    expected = expected_ids(unigram_model, texts)
    assert ids_in(tool.output) == expected
    assert "tuned unigram as in sentencepiece from 0.2.2" in done.stderr
    assert tool.report()["records_dropped"] == {"no_tokens": 1}
    assert tool.report()["unknown_tokens"] == sum(ids.count(0) for ids in expected)


def test_files_folders_globs_and_lists_keep_their_order_and_origins(tool):
    files = {"z.txt": "one\ntwo\n", "d/b.txt": "", "d/a/é x.txt": "three", "g/1.txt": "\nfour\n"}
    for name, content in files.items():
        (tool.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (tool.folder / name).write_text(content)
    write_jsonl(tool.folder / "d/c.jsonl", ["five"])
    (tool.folder / "list").write_text("g/*.txt\n")
    tool.convert("z.txt", "d", "@list", "--part-size", "3", ranks=3)
    library = reference(tool.model)
    assert [
        (library.decode(d.ids.tolist()), d.path, d.position) for d in read_dataset(tool.output)
    ] == [
        ("one", "z.txt", 0),
        ("two", "z.txt", 4),
        ("three", "d/a/é x.txt", 0),
        ("five", "d/c.jsonl", 0),
        ("four", "g/1.txt", 1),
    ]
    assert tool.report()["records_dropped"] == {"empty": 1}


def test_more_files_than_a_shard_lists(tool):
    texts = [f"file {number}" for number in range(7000)]
    (tool.folder / "many").mkdir()
    for number, text in enumerate(texts):
        (tool.folder / f"many/{number:04}").write_text(text)
    tool.convert("many", "--document", "file", "--part-size", "1G")
    assert len(tool.shards()) > 1
    assert ids_in(tool.output) == expected_ids(tool.model, texts)


@pytest.mark.parametrize(
    ("flags", "documents"),
    [
        ([], ["a", "b", "c", "---", "d"]),
        (["--document", "paragraph"], ["a\nb", "c\n---\nd"]),
        (["--document", "file"], ["a\nb\n\nc\n---\nd\n"]),
        (["--separator", r"\n---\n"], ["a\nb\n\nc", "d\n"]),
    ],
)
def test_units_of_text_saved_by_windows(tool, flags, documents):
    (tool.folder / "a.txt").write_bytes(b"\xef\xbb\xbfa\r\nb\r\n\r\nc\r\n---\r\nd\r\n")
    tool.convert("a.txt", *flags)
    assert ids_in(tool.output) == expected_ids(tool.model, documents)


def test_lines_that_end_in_cr_alone_get_one_warning(tool):
    (tool.folder / "a.txt").write_bytes(b"a\rb\r")
    assert tool.convert("a.txt", "a.txt", ranks=2).stderr.count("a.txt ends lines with CR") == 1
    assert "warning" not in tool.convert("a.txt", "--separator", r"\r", "--overwrite").stderr
    assert ids_in(tool.output) == expected_ids(tool.model, ["a", "b"])


@pytest.mark.parametrize(("ranks", "part_size"), [(None, "1G"), (3, "1K")])
def test_long_text_is_cut_with_no_byte_lost_and_no_marker_at_a_cut(tool, texts, ranks, part_size):
    text = " ".join(texts[:200]).replace("\n", " ")
    (tool.folder / "a.txt").write_text(text)
    flags = ["--cut-text-at", "4K", "--bos", "<s>", "--part-size", part_size]
    tool.convert("a.txt", *flags, ranks=ranks)
    raw = text.encode()
    cuts = [raw.index(b" ", multiple) for multiple in range(4096, raw.rindex(b" "), 4096)]
    pieces = [raw[start:end].decode() for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    expected = reference(tool.model).encode(pieces)
    expected[0].insert(0, 1)
    expected[-1].append(2)
    assert ids_in(tool.output) == expected
    assert tool.report()["cuts"] == len(cuts)


@pytest.mark.parametrize("character", ["e", " ", "7", "的"])
def test_a_million_copies_of_a_character(tool, character):
    texts = [character * 1_000_000]
    tool.convert(write_jsonl(tool.folder / "a.jsonl", texts))
    assert ids_in(tool.output) == expected_ids(tool.model, texts)


def test_skipped_records_are_listed_and_every_record_is_accounted_for(tool):
    lines = {
        b'{"text": "good"}': None,
        b'{"text": "cut': "invalid_json",
        b'{"text": "\xff"}': "invalid_utf8",
        b"[]": "not_an_object",
        b'{"body": "x"}': "missing_field",
        b'{"text": 7}': "not_a_string",
        b'{"text": "' + b"x" * 100 + b'"}': "too_large",
        b'{"text": null}': None,
        b'{"text": ""}': None,
    }
    content = b"\n\n".join(lines)
    name = 'a "b".jsonl'
    (tool.folder / name).write_bytes(content)
    flags = ["--bad-records", "skip", "--max-record-size", "100", "--part-size", "40"]
    done = tool.convert(name, *flags, ranks=2)
    assert ids_in(tool.output) == expected_ids(tool.model, ["good"])
    lists = sorted((tool.output / "rejected").iterdir())
    listed = [json.loads(line) for path in lists for line in path.read_text().splitlines()]
    assert [(entry["file"], entry["position"], entry["reason"]) for entry in listed] == [
        (name, content.index(line), reason) for line, reason in lines.items() if reason
    ]
    reasons = [*filter(None, lines.values()), "null", "empty"]
    assert tool.report()["records_dropped"] == dict.fromkeys(reasons, 1)
    assert all(f"{reason}: 1" in done.stdout for reason in reasons)


def test_the_index_names_the_vocabulary_the_markers_and_the_job(tool, corpus):
    tool.convert(corpus, "--bos", "<s>", "--eos", "none")
    with h5py.File(tool.output / "index.h5") as index:
        facts = [index.attrs[name] for name in ("kind", "vocab_size", "bos_id", "eos_id")]
        assert facts == ["text", 700, 1, -1]
        assert json.loads(index.attrs["job"])["field"] == "text"


def test_ranks_and_options_from_a_config_file(tool, corpus, texts):
    (tool.folder / "job.ini").write_text(f"input = {corpus}\nranks = 3\noutput = elsewhere\n")
    tool.convert("--config", "job.ini")
    assert ids_in(tool.output) == expected_ids(tool.model, texts)
    assert tool.report()["ranks"] == 3


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_terminal_shows_a_bar(tool, large, ranks):
    screen, terminal = os.openpty()
    with subprocess.Popen(
        tool.command(*tool.convert_arguments(large.path), ranks=ranks, wrapper=faults(read_ms=100)),
        env=os.environ | MPI_SETTINGS | {"TERM": "xterm"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=terminal,
    ) as process:
        shown = b""
        os.close(terminal)
        with pytest.raises(
            OSError, match="Input/output error"
        ):  # How a terminal says it is closed.
            while True:
                shown += os.read(screen, 4096)
    os.close(screen)
    assert process.returncode == 0
    assert b"\r\x1b[K[" in shown
    assert shown.endswith(b" left\x1b[A\r\n\r\x1b[K\x1b[A\r\n")


def test_the_demo():
    done = subprocess.run([ROOT / "scripts/run.sh"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "on 2 ranks" in done.stdout
    assert "Length in tokens" in done.stdout
    assert read_dataset(ROOT / "build/demo/dataset")


def test_local_ranks_take_a_colon_and_leave_standard_input_alone(tool):
    (tool.folder / "a.txt").write_text("a:b")
    shell = ["bash", "-c", 'echo unread | { "$@" >/dev/null; cat; }', "-"]
    assert tool.convert("a.txt", "-j", 2, "--separator", ":", wrapper=shell).stdout == "unread\n"
    assert ids_in(tool.output) == expected_ids(tool.model, ["a", "b"])
