"""Packed batches, the collator's warnings, and images from wherever they lie. Without PyTorch."""

import gzip
import io
import json
import shutil
import sys
import warnings

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image
from python_datasets import made
from python_package import export, run_python
from test_embedded_images import IMAGES, TEMPLATE, asking, url_of
from test_python_export import rows_in
from transformers.data.data_collator import DataCollatorWithFlattening

import tokenmill

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def chat(tmp_path_factory):
    return made("chat", tmp_path_factory).dataset


def test_importing_the_package_loads_no_optional_library():
    names = run_python("-c", "import sys, tokenmill; print(*sys.modules)").stdout.split()
    assert not {"PIL", "av", "datasets", "pyarrow", "torch", "transformers", "xxhash"} & set(names)


def test_a_missing_library_is_named(chat, monkeypatch):
    monkeypatch.setitem(sys.modules, "datasets", None)
    with pytest.raises(ImportError, match="pip install datasets"):
        chat.to_hf()


@pytest.mark.parametrize("packed", [True, False])
def test_a_flash_batch_is_that_of_transformers_flattening_collator(chat, packed):
    rows = list(tokenmill.pack(chat, 400))[-3:]
    documents = [document for row in rows for document in row.documents]
    batch = tokenmill.Collator(chat, packing="flash", tensors="np")(rows if packed else documents)
    flatten = DataCollatorWithFlattening("np", return_flash_attn_kwargs=True, return_seq_idx=True)
    labels = (np.where(d.mask, d.ids.astype(int), -100) for d in documents)
    wanted = flatten(
        [{"input_ids": d.ids, "labels": own} for d, own in zip(documents, labels, strict=True)]
    )
    assert batch.pop("use_cache") is False
    assert batch.keys() == wanted.keys()
    for name, value in wanted.items():
        assert type(batch[name]) is type(value)
        np.testing.assert_array_equal(batch[name], value, name, strict=True)


def test_packed_rows_warn_once_unless_they_are_kept_apart(chat):
    rows = list(tokenmill.pack(chat, 400))[-3:]
    collator = tokenmill.Collator(chat, tensors="np")
    collator(list(rows[0].documents))
    with warnings.catch_warnings(record=True, action="always") as caught:
        released, _ = collator(rows), collator(rows)
    assert ['packing="sdpa"' in str(warning.message) for warning in caught] == [True]
    assert released.keys() == {"input_ids", "position_ids", "labels"}
    batch = tokenmill.Collator(chat, packing="sdpa", tensors="np")(rows)
    np.testing.assert_equal({name: batch[name] for name in released}, released)
    assert batch["use_cache"] is False
    width = batch["input_ids"].shape[1]
    lengths = [
        n for r in rows for n in (*(len(d.ids) for d in r.documents), width - len(r.ids)) if n
    ]
    assert np.diff(batch["cu_seq_lens_q"]).tolist() == lengths
    assert np.bincount(batch["seq_idx"].ravel()).tolist() == lengths


def test_mistakes_are_explained(chat, tmp_path_factory):
    pairs = made("preference", tmp_path_factory).dataset
    with pytest.raises(ValueError, match='"sdpa" or "flash", not True'):
        tokenmill.Collator(chat, packing=True)
    with pytest.raises(TypeError, match="would join the sides of pairs"):
        tokenmill.Collator(pairs, packing="flash")([pairs.pairs()[0]])
    with pytest.raises(TypeError, match="is a str, which has no image_processor"):
        tokenmill.Collator(chat, processor="model")
    with pytest.raises(TypeError, match="has input_ids and labels"):
        tokenmill.Collator(chat)([{"input_ids": [1]}])


def converted(tool, name, *flags):
    tool.documents(name, TEMPLATE, *flags)
    return tokenmill.open(tool.output)


def images_in(dataset):
    return [media.read() for document in dataset.documents() for media in document.media]


def write_parquet(tool, **options):
    rows = [asking({"bytes": image, "path": None}) for image in IMAGES]
    pq.write_table(pa.Table.from_pylist(rows), tool.folder / "a.parquet", **options)
    return "a.parquet"


def test_media_without_a_processor_warns(byte_tool):
    text = converted(byte_tool, byte_tool.save([asking()]))
    collator = tokenmill.Collator(text, tensors="np")  # The template alone is no cause.
    with pytest.warns(UserWarning, match="position_ids of their own"):
        tokenmill.Collator(text, packing="sdpa")
    shutil.rmtree(byte_tool.output)
    dataset = converted(byte_tool, byte_tool.save([asking(), asking(url_of(IMAGES[0]))]))
    with pytest.warns(UserWarning, match="no pixels; give Collator.*processor="):
        warned = tokenmill.Collator(dataset, tensors="np")
    assert warned(list(dataset.documents())).keys() == {"input_ids", "attention_mask", "labels"}
    with pytest.warns(UserWarning, match="no pixels"):
        collator(list(dataset.documents()))


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "zstd", "brotli", "lz4"])
def test_images_are_read_from_parquet(byte_tool, codec):
    options = {"compression": codec, "data_page_size": 20_000, "write_batch_size": 4}
    dataset = converted(byte_tool, write_parquet(byte_tool, use_dictionary=False, **options))
    assert images_in(dataset) == IMAGES
    [media] = dataset.document(3).media
    assert media.paths == (str(byte_tool.folder / "a.parquet"),)
    assert media.image().tobytes() == Image.open(io.BytesIO(IMAGES[3])).tobytes()


def test_images_are_read_from_json_and_from_copies(byte_tool):
    urls = [url_of(image).rstrip("=") for image in IMAGES]
    line = json.dumps(asking(byte_tool.write("a.png", IMAGES[0]), *urls)).replace("/", "\\/")
    assert images_in(converted(byte_tool, byte_tool.write("a.jsonl", line))) == IMAGES[:1] + IMAGES
    packed = byte_tool.write("a.jsonl.gz", gzip.compress(line.encode()))
    converted(byte_tool, packed, "--copy-media", "--overwrite")
    (byte_tool.folder / packed).unlink()
    moved = byte_tool.output.rename(byte_tool.folder / "moved")
    assert images_in(tokenmill.open(moved)) == IMAGES[:1] + IMAGES


@pytest.mark.parametrize("codec", ["none", "snappy"])
def test_an_input_that_moved_or_changed(byte_tool, codec):
    dataset = converted(byte_tool, write_parquet(byte_tool, compression=codec))
    (elsewhere := byte_tool.folder / "elsewhere").mkdir()
    moved = (byte_tool.folder / "a.parquet").rename(elsewhere / "a.parquet")
    with pytest.raises(tokenmill.DatasetError, match="cannot read .*a.parquet.*media_dir"):
        images_in(dataset)
    assert images_in(tokenmill.open(byte_tool.output, media_dir=elsewhere)) == IMAGES
    (byte_tool.folder / "a.parquet").write_bytes(b" " + moved.read_bytes())
    with pytest.raises(tokenmill.DatasetError, match="a.parquet has changed since the conversion"):
        images_in(dataset)


@pytest.mark.parametrize(("old", "new"), [(b"input:", b"later:"), (b"encoding=", b"laterkey=")])
def test_a_reference_of_a_later_release_is_refused(byte_tool, old, new):
    converted(byte_tool, byte_tool.save([asking(url_of(IMAGES[0]))]))
    with h5py.File(byte_tool.shards()[0], "r+") as shard:
        shard["media/paths"][0] = shard["media/paths"][0].replace(old, new)
    with pytest.raises(tokenmill.DatasetError, match="later.*install a newer tokenmill"):
        images_in(tokenmill.open(byte_tool.output))


def test_an_image_that_is_damaged_after_its_header(byte_tool):
    dataset = converted(
        byte_tool, byte_tool.save([asking(byte_tool.write("a.png", IMAGES[0][:99]))])
    )
    with pytest.raises(tokenmill.DatasetError, match="cannot decode the image in .*a.png"):
        dataset.document(0).media[0].image()


def test_the_export_holds_the_images_that_have_no_file(byte_tool):
    file = byte_tool.write("a.png", IMAGES[0])
    converted(byte_tool, byte_tool.save([asking(), *(asking(file, url_of(i)) for i in IMAGES * 2)]))
    export(byte_tool.output, byte_tool.folder / "export")
    named = {"bytes": None, "path": str(byte_tool.folder / file)}
    wanted = [None, *([named, {"bytes": image, "path": None}] for image in IMAGES * 2)]
    assert [row["images"] for row in rows_in(byte_tool.folder / "export")] == wanted
