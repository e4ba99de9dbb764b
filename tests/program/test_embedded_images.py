"""Images inside the data: references to where they lie, and the copies of --copy-media."""

import base64
import gzip
import io
import json
import random
import shutil
from urllib.parse import parse_qsl

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xxhash
from byte_tool import CASES
from harness import faults
from PIL import Image
from reader import digest_in, read_dataset
from test_conversation_keys import as_csv

TEMPLATE = "--template=qwen2_vl"


def noise(seed, kind="PNG"):
    draw = random.Random(seed)
    size = (draw.randrange(28, 90), draw.randrange(28, 90))
    file = io.BytesIO()
    Image.frombytes("L", size, draw.randbytes(size[0] * size[1])).save(file, kind)
    return file.getvalue()


IMAGES = [
    noise(i, kind) for i, kind in enumerate(["PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF"] * 5)
]


def url_of(image, encode=base64.b64encode):
    return "data:image/png;base64," + encode(image).decode()


def asking(*images):
    return {"prompt": "<image>" * len(images) + "q", "output": "a", "images": list(images)}


def load(reference, source, dataset):
    """As docs/format.md describes it."""
    scheme, _, rest = reference.decode().partition("://")
    if scheme == "dataset":
        data = (dataset / rest).read_bytes()
        assert rest.split("/")[-1].split(".")[0] == xxhash.xxh3_128_hexdigest(data)
        return data
    keys = dict(parse_qsl(rest))
    data = source.read_bytes()[int(keys["offset"]) :][: int(keys["size"])]
    if "codec" in keys:
        page = pa.decompress(data, int(keys["page_size"]), keys["codec"], asbytes=True)
        data = page[int(keys["start"]) :][: int(keys["length"])]
    if keys.get("encoding") == "base64":
        data = base64.b64decode(json.loads(b'"' + data + b'"') + "==", altchars=b"-_")
    assert keys["xxh3"] == xxhash.xxh3_64_hexdigest(data)
    return data


def images_in(tool, name, dataset=None):
    dataset = dataset or tool.output
    files = [file for document in read_dataset(dataset) for file in document.media]
    return [load(file[0], tool.folder / name, dataset) for file in files]


def referred(tool, name, *flags):
    tool.documents(name, TEMPLATE, *flags)
    assert not (tool.output / "media").exists()
    assert tool.warnings() == []
    return images_in(tool, name)


def copies(folder):
    return sorted(path.relative_to(folder) for path in folder.glob("media/**/*.*"))


@pytest.mark.parametrize(("name", "width"), [("base64.jsonl", 56), ("data.parquet", 112)])
def test_the_cases(byte_tool, name, width):
    (image,) = referred(byte_tool, CASES / "image-bytes" / name)
    assert Image.open(io.BytesIO(image)).size == (width, 56)
    assert read_dataset(byte_tool.output)[0].media[0][1:] == (0, [1, 4, width // 14])
    assert "gave the same ids" in byte_tool.verify("--against-input").stdout


def test_an_image_inside_gives_the_ids_of_its_file(byte_tool):
    paths = [byte_tool.write(f"{i}.img", image) for i, image in enumerate(IMAGES[:6])]
    inside = [url_of(image) for image in IMAGES[:6]]
    mixed = paths[:3] + inside[3:]
    documents = byte_tool.documents(byte_tool.save([asking(*x) for x in (paths, mixed)]), TEMPLATE)
    assert list(documents[0].ids) == list(documents[1].ids)


def test_every_spelling_in_json(byte_tool):
    def with_part(part):
        turns = [{"role": "user", "content": [part]}, {"role": "assistant", "content": "a"}]
        return {"messages": turns}

    image = IMAGES[0]
    text = base64.b64encode(image).decode()
    source = {"type": "base64", "media_type": "image/png", "data": text}
    quoted = json.dumps([url_of(image)]).replace("/", "\\/")
    records = [
        asking(url_of(image)),
        asking(url_of(image).rstrip("=")),
        asking(url_of(image, base64.encodebytes)),
        asking(url_of(image, base64.urlsafe_b64encode)),
        asking(text),
        asking({"bytes": text, "path": "a.png"}),
        asking(text) | {"images": quoted},
        with_part({"type": "image_url", "image_url": {"url": url_of(image)}}),
        with_part({"type": "input_image", "image_url": url_of(image)}),
        with_part({"type": "image_url", "value": url_of(image)}),
        with_part({"type": "image", "source": source}),
    ]
    lines = "".join(json.dumps(record) + "\n" for record in records)
    files = {
        "a.jsonl": lines,
        "pandas.jsonl": "\ufeff" + lines.replace("/", "\\/"),
        "escaped.jsonl": lines.replace("+", "\\u002B").replace("=", "\\u003d"),
        "a.json": json.dumps(records, indent=1),
    }
    for name, content in files.items():
        found = referred(byte_tool, byte_tool.write(name, content))
        assert found == [image] * (len(records)), name
    table = byte_tool.write("a.csv", as_csv([asking(url_of(image)) for image in IMAGES]))
    assert referred(byte_tool, table) == IMAGES


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "zstd", "brotli", "lz4"])
def test_every_layout_of_parquet(byte_tool, codec):
    groups = [IMAGES[i : i + i % 3] for i in range(len(IMAGES))]
    layouts = [
        {},
        {"use_dictionary": False, "data_page_size": 9000, "write_batch_size": 2},
        {"dictionary_pagesize_limit": 20000, "write_batch_size": 2, "row_group_size": 11},
        {"use_dictionary": False, "data_page_version": "2.0", "write_page_checksum": True},
    ]
    rows = [asking(*({"bytes": image, "path": "a.png"} for image in g)) for g in groups]
    for layout in layouts:
        table = pa.Table.from_pylist(rows)
        pq.write_table(table, byte_tool.folder / "a.parquet", compression=codec, **layout)
        found = referred(byte_tool, "a.parquet", "--part-size=20K")
        assert found == [image for group in groups for image in group], layout


def test_other_columns_of_parquet(byte_tool):
    columns = [
        pa.array(IMAGES, pa.large_binary()),
        pa.array([{"bytes": image, "path": None} for image in IMAGES]),
        pa.array([url_of(image) for image in IMAGES]),
        pa.array([json.dumps({"url": url_of(image)}) for image in IMAGES], pa.json_()),
    ]
    for column in columns:
        texts = {"prompt": ["<image>q"] * len(IMAGES), "output": ["a"] * len(IMAGES)}
        pq.write_table(pa.table(texts | {"image": column}), byte_tool.folder / "a.parquet")
        assert referred(byte_tool, "a.parquet") == IMAGES, column.type


def test_a_row_may_have_no_image(byte_tool):
    images = [None, {"bytes": None, "path": None}, {"bytes": IMAGES[0], "path": None}]
    table = pa.table({"prompt": ["q"] * 3, "output": ["a"] * 3, "image": images})
    pq.write_table(table, byte_tool.folder / "a.parquet")
    assert referred(byte_tool, "a.parquet") == IMAGES[:1]
    byte_tool.run("estimate", "a.parquet", "--tokenizer", byte_tool.model, TEMPLATE)


def test_what_is_not_cheap_to_read_needs_a_copy(byte_tool):
    pngs = [IMAGES[0], IMAGES[6]]  # They start alike, so the second is stored as a difference.
    lines = "".join(json.dumps(asking(url_of(image))) + "\n" for image in pngs)
    byte_tool.write("a.jsonl.gz", gzip.compress(lines.encode()))
    byte_tool.write("wide.jsonl", lines.encode("utf-16"))
    texts = {"prompt": ["<image>q"] * 2, "output": ["a"] * 2}
    delta = {"use_dictionary": False, "column_encoding": {"image": "DELTA_BYTE_ARRAY"}}
    pq.write_table(pa.table(texts | {"image": pngs}), byte_tool.folder / "d.parquet", **delta)
    for name in ("a.jsonl.gz", "wide.jsonl", "d.parquet"):
        assert "--copy-media" in byte_tool.failure(name, TEMPLATE, "--bad-records=skip")
        byte_tool.documents(name, TEMPLATE, "--copy-media")
        assert images_in(byte_tool, name) == pngs
        byte_tool.verify("--against-input")


def test_a_huge_compressed_page_needs_a_copy(byte_tool):
    images = [IMAGES[0] + bytes(1 << 20)] * 65
    table = pa.table({"prompt": ["<image>q"] * 65, "output": ["a"] * 65, "image": images})
    pq.write_table(table, byte_tool.folder / "a.parquet", use_dictionary=False, compression="zstd")
    message = byte_tool.failure("a.parquet", TEMPLATE)
    assert "compressed page of 65" in message
    assert "--copy-media" in message


@pytest.fixture
def copying(byte_tool):
    byte_tool.save([asking(url_of(image)) for image in IMAGES * 2])
    return ["a.jsonl", TEMPLATE, "--copy-media", "--part-size=40K"]


def test_copies_do_not_depend_on_ranks_or_on_a_kill(byte_tool, copying):
    byte_tool.documents(*copying)
    digest, names = digest_in(byte_tool.output), copies(byte_tool.output)
    assert len(names) == len(IMAGES)
    assert {name.suffix for name in names} == {".png", ".jpg", ".webp", ".gif", ".bmp", ".tiff"}
    for call in ("rename 3", "rename 14", "sync 30"):
        shutil.rmtree(byte_tool.output)
        killing = faults(fault=f"{call} kill", path=byte_tool.output / "media")
        assert byte_tool.convert(*copying, status=None, wrapper=killing).returncode != 0
        byte_tool.convert(*copying, "-j", 3 if call == "rename 3" else 1)
        assert (digest_in(byte_tool.output), copies(byte_tool.output)) == (digest, names)
        assert images_in(byte_tool, "a.jsonl") == IMAGES * 2


def test_a_lost_copy_is_found_and_written_again(byte_tool, copying):
    byte_tool.documents(*copying)
    first, *_, last = (byte_tool.output / name for name in copies(byte_tool.output))
    for harm, word in ((first.unlink, "missing"), (lambda: last.write_bytes(b"x"), "damaged")):
        harm()
        assert f"is {word}" in byte_tool.verify(status=1).stderr
        byte_tool.convert(*copying)
        assert images_in(byte_tool, "a.jsonl") == IMAGES * 2


def test_overwriting_removes_only_the_copies(byte_tool, copying):
    byte_tool.documents(*copying)
    own = (byte_tool.output / copies(byte_tool.output)[0]).with_name("mine.png")
    own.write_bytes(b"x")
    byte_tool.convert("a.jsonl", TEMPLATE, "--overwrite")
    assert copies(byte_tool.output) == [own.relative_to(byte_tool.output)]


def test_a_merge_takes_the_copies_along(byte_tool, copying):
    byte_tool.write("0.png", IMAGES[0])
    plain = byte_tool.save([asking("0.png")], "plain.jsonl")
    sources = {"plain": [plain, TEMPLATE], "copied": copying, "referred": ["a.jsonl", TEMPLATE]}
    for name, arguments in sources.items():
        byte_tool.documents(*arguments)
        byte_tool.output.rename(byte_tool.folder / name)
    for _ in range(2):
        byte_tool.run("merge", *sources, "--output", byte_tool.output)
    for name in sources:
        shutil.rmtree(byte_tool.folder / name)
    byte_tool.verify("--against-input")
    references = [d.media[0][0] for d in read_dataset(byte_tool.output)[1:]]
    assert [
        load(r, byte_tool.folder / "a.jsonl", byte_tool.output) for r in references
    ] == IMAGES * 4


def test_memory_does_not_grow_with_the_images(byte_tool):
    with (byte_tool.folder / "a.jsonl").open("w") as file:
        for number in range(60):
            image = IMAGES[0] + bytes([number]) * (1 << 20)
            print(json.dumps(asking(url_of(image))), file=file)
    for flags in ([], ["--copy-media"]):
        assert len(byte_tool.documents("a.jsonl", TEMPLATE, "--memory-limit=64M", *flags)) == 60
        assert byte_tool.report()["peak_memory_bytes"] < 64 << 20
    shutil.rmtree(byte_tool.output)
    (byte_tool.folder / "a.jsonl").unlink()
