"""Records of each shape, and images and videos for them."""

import json
import random

import av
from PIL import Image

TOOLS = [
    {"name": "add", "parameters": {"ü\n": [1.0, 1e-7, 1e22, -0, True, None, {}, []]}},
    {"type": "function", "function": {"name": "now"}},
]
CALL = json.dumps({"name": "add", "arguments": {"a": 1.50, "b": "é"}})


def sharegpt(*turns, **more):
    """Takes "role: text" for each message."""
    pairs = (turn.split(": ", 1) for turn in turns)
    return {"conversations": [{"from": role, "value": text} for role, text in pairs], **more}


def pair(*turns, chosen, rejected):
    answers = {"chosen": chosen, "rejected": rejected}
    return sharegpt(*turns, **{k: {"from": "gpt", "value": v} for k, v in answers.items()})


ALPACA = [
    {"instruction": "Name the star", "input": "in the east", "output": "Vénus"},
    {"instruction": "then", "output": " so\n", "system": "Be stern.", "history": [["a", "b"]]},
    {"instruction": "", "input": "only this " * 30, "output": ""},
]
CONVERSATIONS = [
    sharegpt("human: hi", "gpt: there " * 25),
    sharegpt(
        "system: s", "human: 一", "gpt: <think>\nhm\n</think>\n\n\n二", "human: 三", "gpt: 四"
    ),
    sharegpt("human: a " * 20, "gpt: b", "human: c", "gpt: </think>d " * 9, tools="[]"),
]
WITH_TOOLS = [
    sharegpt("human: sum", f"function_call: {call}", "observation: 3", "gpt: 3", tools=tools)
    for call, tools in (
        (CALL, json.dumps(TOOLS)),
        (f"[{CALL}, {CALL}]", ""),
        (f"<think>\nadd\n</think>\n\n{CALL}", ""),
        (f"So:<tool_call>{CALL}</tool_call>", ""),
    )
]
PAIRS = [
    pair("human: which?", chosen="this", rejected="that " * 40),
    pair("human: a", "gpt: <think>\nx\n</think>\n\nb", "human: c " * 30, chosen="d", rejected="e"),
]

FORMATS = ["JPEG", "PNG", "WEBP", "GIF", "BMP"]
EDGE_SIZES = [(70, 70), (42, 98), (1, 1), (27, 3000), (7000, 20), (768, 768), (769, 768)]


def write_video(path, size, frames, rate):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libvpx" if path.suffix == ".webm" else "mpeg4", rate=rate)
        stream.width, stream.height = size
        frame = av.VideoFrame.from_image(Image.new("RGB", size))
        for number in range(frames):
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def media_records(folder, count, with_video):
    """Writes the files into `folder`."""
    generator = random.Random(count)
    folder.mkdir(parents=True, exist_ok=True)

    def image(name, size):
        options = {"progressive": generator.random() < 0.5, "lossless": generator.random() < 0.5}
        Image.new("RGB", size).save(folder / name, generator.choice(FORMATS), **options)
        return name

    def side(most):
        return int(most ** generator.uniform(0.35, 1))

    sizes = EDGE_SIZES + [(side(2200), side(2200)) for _ in range(count)]
    names = [image(f"{number}.img", size) for number, size in enumerate(sizes)]
    records = [sharegpt("human: <image>What?", "gpt: That.", images=[name]) for name in names]
    turns = ["human: A <image>\n<image> b", "gpt: c", "human: d<image>", "gpt: e"]
    records.append(sharegpt(*turns, images=names[:3]))
    for number in range(count // 2 if with_video else 0):
        size = (2 * side(450), 2 * side(300))
        video = f"{number}.{['mp4', 'webm', 'avi', 'mkv', 'frames'][number % 5]}"
        if video.endswith("frames"):
            video = [image(f"{video}{i}", size) for i in range(generator.randint(1, 5))]
        else:
            write_video(folder / video, size, side(140), generator.choice([1, 5, 24]))
        records.append(
            sharegpt("human: <video><image>", "gpt: f", videos=[video], images=names[:1])
        )
    return records
