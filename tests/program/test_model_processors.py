"""With a Jinja template, images get the tokens and grids of the model's own processor."""

import io
import json
import random
import struct
import zlib

import pytest
import transformers
from byte_tool import CASES
from chat_models import make_model
from PIL import Image, PngImagePlugin
from test_embedded_images import url_of
from transformers.image_utils import load_image

TEMPLATE = """\
{%- for message in messages %}<|im_start|>{{ message.role }}
{% if message.content is string %}{{ message.content }}{% else %}{% for part in message.content %}
{%- if part.type == "image" %}IMAGE{% elif part.type == "video" %}VIDEO
{%- else %}{{ part.text }}{% endif %}{% endfor %}{% endif %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""
PLACEHOLDERS = {
    "qwen2_vl": "<|vision_start|><|image_pad|><|vision_end|>",
    "llava": "<image>\n\n",
    "gemma3": "<start_of_image>",
}
QWEN3 = {
    "processor_class": "Qwen3VLProcessor",
    "image_processor_type": "Qwen2VLImageProcessorFast",
    "size": {"shortest_edge": 65536, "longest_edge": 300000},
    "patch_size": 16,
}


def set_model(tool, family, **files):
    tool.model = make_model(tool.folder / "model", family)
    video = "<|vision_start|><|video_pad|><|vision_end|>"
    template = TEMPLATE.replace("IMAGE", PLACEHOLDERS[family]).replace("VIDEO", video)
    (tool.model / "chat_template.jinja").write_text(template)
    for name, settings in files.items():
        (tool.model / f"{name}.json").write_text(json.dumps(settings))


def asking(image):
    return {"prompt": "<image>q", "output": "a", "image": image}


def grids(tool, name, *flags):
    return [d.media[0][2] for d in tool.documents(name, "--template=auto", *flags)]


def reference_grid(tool, path, **settings):
    processor = transformers.Qwen2VLImageProcessorPil.from_pretrained(tool.model, **settings)
    return list(map(int, processor(load_image(str(path)))["image_grid_thw"][0]))


def test_the_cases(byte_tool):
    set_model(byte_tool, "qwen2_vl")
    assert grids(byte_tool, CASES / "exif/data.jsonl") == [[1, 8, 4]]
    limit = "--image-max-pixels=262144"
    assert grids(byte_tool, CASES / "image-grid/data.jsonl", limit) == [[1, 26, 48]]
    byte_tool.verify("--against-input")
    for case, flags, grid in (("exif", [], [1, 4, 8]), ("image-grid", [limit], [1, 28, 48])):
        (document,) = byte_tool.documents(
            CASES / case / "data.jsonl", "--template=qwen2_vl", *flags
        )
        assert document.media[0][2] == grid


@pytest.mark.parametrize(
    ("files", "limit"),
    [
        ({}, 262144),
        ({"preprocessor_config": QWEN3}, None),
        ({"processor_config": {"image_processor": QWEN3 | {"merge_size": 3}}}, None),
    ],
)
def test_random_sizes(byte_tool, files, limit):
    set_model(byte_tool, "qwen2_vl", **files)
    draw = random.Random(1)
    names = [f"{number}.png" for number in range(100 if limit else 20)]
    for name in names:
        size = [int(2 ** draw.uniform(3.5, 10.8)) for _ in range(2)]
        Image.new("1", size).save(byte_tool.folder / name)
    flags, settings = (
        ([f"--image-max-pixels={limit}"], {"max_pixels": limit}) if limit else ([], {})
    )
    expected = [reference_grid(byte_tool, byte_tool.folder / name, **settings) for name in names]
    assert grids(byte_tool, byte_tool.save(map(asking, names)), *flags) == expected


def oriented_images():
    def saved(kind, **options):
        file = io.BytesIO()
        Image.new("RGB", (112, 56)).save(file, kind, **options)
        return file.getvalue()

    def exif(orientation, endian=">"):
        tags = Image.Exif()
        tags.endian = endian
        tags.update({0x010F: "maker", 0x0112: orientation})
        return tags.tobytes()

    def with_text(add, *arguments, **options):
        info = PngImagePlugin.PngInfo()
        add(info, *arguments, **options)
        return saved("PNG", pnginfo=info)

    for kind in ("JPEG", "PNG", "WEBP", "TIFF"):
        yield saved(kind)
        yield from (saved(kind, exif=exif(n, "<>"[n % 2])) for n in range(1, 10))
    yield saved("TIFF", exif=exif(6), big_tiff=True)
    for xmp in (b'<x tiff:Orientation="6"/>', b"<tiff:Orientation>8</tiff:Orientation>"):
        yield from (saved(kind, xmp=xmp) for kind in ("JPEG", "WEBP"))
        yield saved("JPEG", xmp=xmp, exif=exif(1))
    profile = f"\nexif\n{len(exif(6))}\n{exif(6)[:20].hex()}\n{exif(6)[20:].hex()}\n"
    info = PngImagePlugin.PngInfo
    for is_zipped in (False, True):
        yield with_text(info.add_text, "Raw profile type exif", profile, zip=is_zipped)
        yield with_text(info.add_itxt, "XML:com.adobe.xmp", xmp.decode(), zip=is_zipped)
    chunk = b"eXIf" + exif(6)[6:]
    after_pixels = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    yield saved("PNG")[:-12] + after_pixels + saved("PNG")[-12:]
    yield saved("JPEG", exif=b"Exif\0\0not TIFF data")


def test_rotation_is_pillows(byte_tool):
    set_model(byte_tool, "qwen2_vl")
    images = list(oriented_images())
    names = [byte_tool.write(f"{number}.img", image) for number, image in enumerate(images)]
    expected = [reference_grid(byte_tool, byte_tool.folder / name) for name in names]
    assert 20 < expected.count([1, 8, 4]) < len(images) - 20
    records = [*map(asking, names), *(asking(url_of(image)) for image in images)]
    assert grids(byte_tool, byte_tool.save(records)) == expected * 2


def conversation(first, second):
    def text(words):
        return {"type": "text", "text": words}

    return [
        {"role": "user", "content": [first, text("\nWhat is it?")]},
        {"role": "assistant", "content": [text("Red.")]},
        {"role": "user", "content": [text("And\n"), second]},
        {"role": "assistant", "content": [text("Blue.")]},
    ]


@pytest.mark.parametrize("family", PLACEHOLDERS)
def test_ids_equal_the_processors(byte_tool, family):
    set_model(byte_tool, family)
    pictures = [Image.new("RGB", size) for size in ((100, 60), (30, 90))]
    for number, picture in enumerate(pictures):
        picture.save(byte_tool.folder / f"{number}.png")
    plain = conversation({"type": "image"}, {"type": "image"})
    tagged = [
        m | {"content": "".join(p.get("text", "<image>") for p in m["content"])} for m in plain
    ]
    inside = {
        "type": "image_url",
        "image_url": {"url": url_of((byte_tool.folder / "1.png").read_bytes())},
    }
    records = [{"messages": messages, "images": ["0.png", "1.png"]} for messages in (plain, tagged)]
    records.append({"messages": conversation({"type": "image", "image": "0.png"}, inside)})

    tokenizer = transformers.AutoTokenizer.from_pretrained(byte_tool.model)
    text = tokenizer.apply_chat_template(plain, tokenize=False)
    if family == "qwen2_vl":  # Its whole processor needs torch, for video.
        for number in range(2):
            _, height, width = reference_grid(byte_tool, byte_tool.folder / f"{number}.png")
            text = text.replace("<|image_pad|>", "\0" * (height * width // 4), 1)
        expected = tokenizer(text.replace("\0", "<|image_pad|>"))["input_ids"]
    else:
        processor = transformers.AutoProcessor.from_pretrained(byte_tool.model)
        expected = list(processor(text=[text], images=[pictures])["input_ids"][0])
    documents = byte_tool.documents(byte_tool.save(records), "--template=auto")
    assert [list(document.ids) for document in documents] == [expected] * 3
    trained = [id for id, is_on in zip(expected, documents[0].mask, strict=True) if is_on]
    assert tokenizer.decode(trained) == "Red.<|im_end|>Blue.<|im_end|>"
    assert byte_tool.report()["unused_fields"] == {}
    byte_tool.verify("--against-input")


def test_frames_and_literal_tags(byte_tool):
    set_model(byte_tool, "qwen2_vl")
    Image.new("RGB", (112, 56)).save(byte_tool.folder / "a.png")
    name = byte_tool.save([{"prompt": "<video>q", "output": "<image>", "videos": [["a.png"] * 4]}])
    assert "--literal-media-tags" in byte_tool.failure(name, "--template=auto")
    (document,) = byte_tool.documents(name, "--template=auto", "--literal-media-tags")
    tokenizer = transformers.AutoTokenizer.from_pretrained(byte_tool.model)
    assert document.media[0][2] == [2, 4, 8]
    assert f"<|vision_start|>{'<|video_pad|>' * 16}<|vision_end|>" in tokenizer.decode(document.ids)
    assert tokenizer.convert_tokens_to_ids("<image>") not in document.ids
    assert "<image><|im_end|>" in tokenizer.decode(document.ids)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"processor_class": "Idefics3Processor"}, "Idefics3Processor"),
        ({"processor_class": "Gemma3Processor", "do_pan_and_scan": True}, "do_pan_and_scan"),
    ],
)
def test_an_unknown_processor_is_refused_by_name(byte_tool, settings, named):
    set_model(byte_tool, "qwen2_vl", preprocessor_config=settings)
    text = {"prompt": "q", "output": "the <image> tag"}
    assert len(byte_tool.documents(byte_tool.save([text]), "--template=auto")) == 1
    name = byte_tool.save([text, asking("a.png")])
    assert named in byte_tool.failure(name, "--template=auto", "--bad-records=skip")


def test_a_shape_that_the_processor_refuses_is_a_bad_record(byte_tool):
    set_model(byte_tool, "qwen2_vl")
    Image.new("1", (2010, 10)).save(byte_tool.folder / "a.png")
    with pytest.raises(ValueError, match="aspect ratio"):
        reference_grid(byte_tool, byte_tool.folder / "a.png")
    assert "too narrow" in byte_tool.failure(byte_tool.save([asking("a.png")]), "--template=auto")
