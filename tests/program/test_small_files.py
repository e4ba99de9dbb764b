"""Trees of many small files, which the probe keeps in memory, and large shards written directly."""

import gzip
import lzma
import shutil
import signal
from pathlib import Path

import pytest
from harness import faults, make_texts, wait_until
from reader import digest_in, expected_ids, ids_in
from test_memory import convert_within, named_limit

AS_FILES = ("tree", "--document", "file")


def write_tree(tool, texts):
    for number, text in enumerate(texts):
        path = tool.folder / f"tree/{number // 50:03}/{number:05}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(text.encode()) if number % 40 == 7 else text.encode())
        if number % 30 == 0:
            path.with_suffix(".png").write_bytes(bytes(100))
    return texts


def test_each_file_is_opened_once(tool):
    texts = write_tree(tool, make_texts(2, 400))
    trace = ["strace", "-f", "-e", "trace=openat", "-o", tool.folder / "calls"]
    tool.convert(*AS_FILES, wrapper=trace)
    assert (tool.folder / "calls").read_text().count('.txt"') == len(texts)
    assert ids_in(tool.output) == expected_ids(tool.model, texts)


@pytest.mark.parametrize("ranks", [None, 3])
def test_files_beyond_the_memory_are_opened_again(tool, ranks):
    texts = write_tree(tool, [f"{n} " * 5000 for n in range(900)] + ["long " * 20_000, ""])
    least = named_limit(tool.refusal(*AS_FILES, "--memory-limit", "1M", ranks=ranks))
    convert_within(tool, least + 20, *AS_FILES, ranks=ranks)
    assert ids_in(tool.output) == expected_ids(tool.model, texts)
    assert "nothing is left" in tool.convert(*AS_FILES, ranks=2).stderr


def test_they_leave_a_decompressor_its_memory(tool):
    texts = write_tree(tool, make_texts(2, 300))
    (tool.folder / "tree/z.txt.xz").write_bytes(lzma.compress(b"last", preset=9))
    least = named_limit(tool.convert("tree/z.txt.xz", "--memory-limit", "70M", status=1).stderr)
    convert_within(tool, least + 2, *AS_FILES)
    assert ids_in(tool.output) == expected_ids(tool.model, [*texts, "last"])


def test_a_file_that_changes_after_it_was_kept_is_noticed(tool):
    texts = write_tree(tool, make_texts(2, 400))
    stops = faults(path=tool.output / "shards", fault="sync 1 pause")
    with tool.converting(*AS_FILES, "--part-size", "64K", wrapper=stops) as job:
        wait_until(lambda: ") T " in Path(f"/proc/{job.pid}/stat").read_text())
        (tool.folder / "tree/007/00399.txt").write_text("changed")
        job.send_signal(signal.SIGCONT)
        assert "00399.txt changed" in job.communicate()[1].splitlines()[-1]
    tool.convert(*AS_FILES)
    assert ids_in(tool.output) == expected_ids(tool.model, [*texts[:-1], "changed"])


def test_a_direct_write_that_fails_loses_nothing(tool, large):
    (corpus := tool.folder / "a.jsonl").write_bytes(large.path.read_bytes() * 5)
    flags = [corpus, "--part-size", "20M"]
    tool.convert(*flags, "--memory-limit", "80M")  # Too little for the buffers.
    digest = digest_in(tool.output)
    shutil.rmtree(tool.output)
    fails = faults(path=tool.output / "shards", fault="write 3")
    assert "cannot write" in tool.refusal(*flags, wrapper=fails)
    convert_within(tool, 160, *flags)
    assert digest_in(tool.output) == digest
