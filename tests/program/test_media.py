import io
import json
import math
import os
import shutil

import av
import numpy
import pytest
from chat_models import make_model, small_tokenizer
from chat_records import pair, sharegpt, write_video
from PIL import Image
from reader import digest_in, read_dataset
from test_chat import samples, save

PAD = small_tokenizer().token_to_id("<|image_pad|>")


@pytest.fixture
def vision(tool):
    tool.model = make_model(tool.folder / "model", "qwen2_vl")
    Image.new("RGB", (640, 480)).save(tool.folder / "a.jpg")
    Image.new("RGB", (70, 70)).save(tool.folder / "b.png")
    return tool


def convert(tool, records, *flags):
    return samples(tool, records, *flags, template="qwen2_vl")


def asking(text="<image>q", **media):
    return sharegpt(f"human: {text}", "gpt: a", **media)


def test_every_way_to_name_an_image(vision):
    def with_part(part, **more):
        content = [part, {"type": "text", "text": "q"}]
        turns = [{"role": "user", "content": content}, {"role": "assistant", "content": "a"}]
        return {"messages": turns, **more}

    records = [
        asking(images=["a.jpg"]),
        asking(image="a.jpg"),
        asking("q", image="a.jpg"),
        asking(images=[{"bytes": None, "path": "a.jpg"}]),
        with_part({"type": "image", "image": "a.jpg"}),
        with_part({"type": "image_url", "image_url": {"url": "file://a.jpg"}}),
        with_part({"type": "image"}, images=["a.jpg"]),
    ]
    found = convert(vision, records)
    assert found == found[:1] * len(records)
    assert found[0][0].count(PAD) == 391
    assert vision.report()["placeholders_added"] == 1
    assert {str(d.media) for d in read_dataset(vision.output)} == {"[(b'a.jpg', 0, [1, 34, 46])]"}
    assert "<|image_pad|>(x391)" in vision.run("inspect", vision.output, "--document", 0).stdout


def test_videos_and_frames_go_into_the_shard(vision):
    write_video(vision.folder / "a:b.mp4", (1280, 720), frames=50, rate=5)
    convert(vision, [asking("<video><video>", videos=["a:b.mp4", ["b.png"] * 3])])
    (document,) = read_dataset(vision.output)
    frames = [(b"b.png", 2, [2, 4, 4]), *[(b"b.png", 3, [0, 0, 0])] * 2]
    assert document.media == [(b"a:b.mp4", 1, [10, 14, 24]), *frames]
    assert "gave the same ids" in vision.verify("--against-input").stdout


def test_a_jpegs_thumbnail_and_rotation_do_not_count(vision):
    thumbnail = io.BytesIO()
    Image.new("RGB", (8, 8)).save(thumbnail, "JPEG")
    rotated = Image.Exif()
    rotated[0x0112] = 6
    extras = {"exif": rotated.tobytes() + thumbnail.getvalue(), "icc_profile": bytes(200_000)}
    Image.new("RGB", (640, 480)).save(vision.folder / "c.png", "JPEG", **extras)
    convert(vision, [asking(image="c.png")])
    assert read_dataset(vision.output)[0].media[0][2] == [1, 34, 46]


def test_each_bad_file_has_its_reason(vision):
    (vision.folder / "cut.jpg").write_bytes((vision.folder / "a.jpg").read_bytes()[:100])
    (vision.folder / "list.mp4").write_text("ffconcat version 1.0\nfile a.jpg\n")
    os.mkfifo(vision.folder / "pipe")
    cases = {
        "no.jpg: No such file": asking(image="no.jpg"),
        "cut.jpg is cut short": asking(image="cut.jpg"),
        "2 images and <image> 1 times": asking(images=["a.jpg", "b.png"]),
        "0 images and <image> 1 times": asking(),
        "not given by its path": asking(image="https://example.org/a.png"),
        "an image inside it is cut short": asking(image="data:image/png;base64,AAAA"),
        "not valid base64": asking(image="data:image/png;base64,AA*A"),
        "a video lies inside": asking("<video>", video="data:video/mp4;base64,AAAA"),
        "cannot be read as a video": asking("<video>", video="list.mp4"),
        "is a folder, pipe or device": asking("<video>", video="pipe"),
        "differ in size": asking("<video>", videos=[["a.jpg", "b.png"]]),
    }
    assert len(convert(vision, [asking("q"), *cases.values()], "--bad-records", "skip")) == 1
    lines = next(vision.output.glob("rejected/*")).read_text().splitlines()
    for named, line in zip(cases, lines, strict=True):
        assert named in json.loads(line)["detail"]


@pytest.mark.parametrize(
    ("template", "media", "named"),
    [("qwen", {"image": "a.jpg"}, "llava or qwen2_vl"), ("llava", {"video": "a"}, "qwen2_vl")],
)
def test_media_under_the_wrong_template_is_refused(vision, template, media, named):
    name = save(vision, [asking("q"), asking("q", **media)])
    message = vision.refusal(name, "--template", template, "--bad-records", "skip")
    assert "a.jsonl, byte" in message
    assert message.endswith(f"use --template {named}")


def test_no_cut_goes_through_an_image(vision):
    records = [asking(image="a.jpg"), asking("<image>" + "q " * 400, image="b.png")]
    ((ids, _),) = convert(vision, records, "--max-length", 300)
    assert (len(ids), ids.count(PAD)) == (300, 4)
    assert vision.report()["records_dropped"] == {"media_cut": 1}


def test_the_digest_covers_media_on_any_ranks(vision):
    def digest(name, *flags):
        record = pair("human: <image>", chosen="a", rejected="b") | {"image": name}
        convert(vision, [record] * 400, *flags)
        return digest_in(vision.output)

    (vision.folder / "elsewhere").mkdir()
    for name in ("a.jpg", "c.jpg"):
        shutil.copy(vision.folder / "a.jpg", vision.folder / "elsewhere" / name)
    first = digest("a.jpg")
    assert digest("a.jpg", "--media-dir", "elsewhere", "-j", 3, "--part-size", "5K") == first
    assert digest("c.jpg", "--media-dir", "elsewhere") != first
    vision.verify("--against-input")


def test_only_a_video_loads_ffmpeg(vision):
    arguments = [save(vision, [asking(image="a.jpg")]), "--template", "qwen2_vl"]
    loaded = vision.convert(*arguments, environment={"LD_DEBUG": "files"}).stderr
    assert "libhdf5" in loaded
    assert "libavformat" not in loaded


def test_frames_that_an_edit_list_hides_are_not_counted(vision):
    path = vision.folder / "cut.mp4"
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", rate=10, options={"g": "1000"})
        stream.width = stream.height = 112
        frame = av.VideoFrame.from_image(Image.new("RGB", (112, 112)))
        for number in range(100):
            frame.pts = number
            for packet in stream.encode(frame):
                packet.pts = packet.dts = packet.pts - 40  # As ffmpeg -ss 4 -c copy leaves them.
                container.mux(packet)

    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        count = math.floor(stream.duration * stream.time_base * 2)
        wanted = numpy.linspace(0, stream.frames - 1, count).astype(int)
        frames = sum(number in wanted for number, _ in enumerate(container.decode(stream)))
    assert frames < count - 1
    ((ids, _),) = convert(vision, [asking("<video>q", videos=["cut.mp4"])])
    assert ids.count(small_tokenizer().token_to_id("<|video_pad|>")) == (frames + 1) // 2 * 16
