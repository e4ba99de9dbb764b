"""Converts texts and compares the ids with the reference's."""

import platform
import shutil
from pathlib import Path

import h5py
from harness import write_jsonl
from references import flags_for, reference_ids


def kernels():
    flags = Path("/proc/cpuinfo").read_text().split() if platform.machine() == "x86_64" else []
    needs = {"avx2": "avx2", "avx512": "avx512bw"}
    return ["portable", *(name for name, flag in needs.items() if flag in flags)]


def stored_ids(tool):
    for path in tool.shards():
        with h5py.File(path) as shard:
            data, offsets = shard["data"][:].tolist(), shard["offsets"][:].tolist()
        yield from (data[begin:end] for begin, end in zip(offsets, offsets[1:], strict=False))


def shrink(text, found, wanted):
    at = next((i for i, (a, b) in enumerate(zip(found, wanted, strict=False)) if a != b), 0)
    return f"{text[:200]!a}: from token {at}, {found[at : at + 8]} for {wanted[at : at + 8]}"


def check_ids(tool, model, texts, encoders=None, library=None, **options):
    """Returns how the first of the encoders describes itself."""
    pairs = zip(texts, reference_ids(model, texts, library, **options), strict=True)
    expected = [(text, ids) for text, ids in pairs if ids]
    tool.model = model
    corpus = write_jsonl(tool.folder / "texts.jsonl", texts)
    descriptions = []
    for encoder in encoders or [*kernels(), "plain"]:
        shutil.rmtree(tool.output, ignore_errors=True)
        tool.convert(
            corpus, "--bos=none", "--eos=none", "--encoder", encoder, *flags_for(**options)
        )
        for found, (text, wanted) in zip(stored_ids(tool), expected, strict=True):
            if found != wanted:
                raise AssertionError(f"{encoder}: {shrink(text, found, wanted)}")
        descriptions.append(tool.report()["encoder"])
    return descriptions[0]
