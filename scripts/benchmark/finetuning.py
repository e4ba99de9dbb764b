"""Fine-tuning data at the sizes that people have trouble with, on two ranks under 256M each."""

import io
import json
import os
import random
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PIL import Image

from .corpora import evict
from .program import BUILD, ROOT, convert_command, read_report, timed

PEER_SAMPLE = 200
QWEN_FILES = {
    "tokenizer_config.json": {"tokenizer_class": "Qwen2Tokenizer", "eos_token": "<|im_end|>"},
    "preprocessor_config.json": {
        "processor_class": "Qwen2_5_VLProcessor",
        "image_processor_type": "Qwen2VLImageProcessor",
        "min_pixels": 3136,
        "max_pixels": 12845056,
    },
}

Record = dict[str, Any]


def passages(corpus: Path, generator: random.Random) -> Callable[[int], str]:
    """Draws a stretch of about so many characters."""
    with corpus.open(encoding="utf-8") as lines:
        text = "".join(json.loads(line)["text"] for line in lines)

    def draw(length: int) -> str:
        start = generator.randrange(len(text))
        return text[start : start + generator.randint(length // 2, length * 3 // 2)]

    return draw


def write_images(folder: Path, count: int, generator: random.Random) -> None:
    """Each is a file of its own, in one of 200 sizes up to 1,024 pixels a side."""
    jpegs = []
    for _ in range(200):
        size = (generator.randint(320, 1024), generator.randint(240, 768))
        encoded = io.BytesIO()
        Image.new("L", size).save(encoded, "JPEG", optimize=True)
        jpegs.append(encoded.getvalue())
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.jpg").write_bytes(generator.choice(jpegs))


def write_records(path: Path, count: int, make: Callable[[int], Record]) -> Path:
    with path.open("w", encoding="utf-8") as lines:
        for number in range(count):
            print(json.dumps(make(number), ensure_ascii=False), file=lines)
    os.sync()
    return path


def convert(name: str, records: Path, model: Path, recipe: str) -> float:
    """Prints a row, and returns the records a second of each rank."""
    output = records.with_name("dataset")
    if "pairs" not in name:
        evict(records.with_name("images"))  # As in a first run.
    flags = ("--config", ROOT / f"configs/recipes/{recipe}.ini", "-j", "2", "--memory-limit=256M")
    seconds, _ = timed(*convert_command(model, records, output), *flags)
    report = read_report(output)
    shutil.rmtree(output)
    rate: float = report["records_read"] / seconds / 2
    print(
        f"| {name} | {report['records_written']:,} | {report['input_bytes'] / 1e6:,.0f} "
        f"| {seconds:.1f} | {rate:,.0f} | {report['output_bytes'] / 1e6:,.0f} "
        f"| {report['peak_memory_bytes'] >> 20} |",
        flush=True,
    )
    return rate


def rate_of_llama_factory(records: Path, model: Path) -> float:
    """On one core, with its imports and loading left out."""
    with records.open(encoding="utf-8") as lines:
        sample = [json.loads(next(lines)) for _ in range(PEER_SAMPLE)]
    folder = records.parent
    (folder / "sample.json").write_text(json.dumps(sample))
    job = {
        "model": str(model),
        "records": str(folder / "sample.json"),
        "data": {"template": "qwen2_vl", "media_dir": str(folder)},
        "media": {"image_max_pixels": 262144},
        "info": {
            "formatting": "sharegpt",
            "columns": {"messages": "conversations", "images": "image"},
        },
    }
    (folder / "jobs.json").write_text(json.dumps([job]))
    python = os.environ.get("TOKENMILL_LLAMA_FACTORY", BUILD / "llama-factory/bin/python")
    core = str(max(os.sched_getaffinity(0)))
    timed(
        "taskset", "-c", core, python, ROOT / "tests/program/llama_factory.py", folder / "jobs.json"
    )
    return float(PEER_SAMPLE / json.loads((folder / "result-0.json").read_text())["seconds"])


def race_finetuning(data: Path, folder: Path) -> None:
    generator = random.Random(1)
    llama = data / "tokenizers/llama2/tokenizer.json"
    qwen = folder / "qwen"
    qwen.mkdir()
    shutil.copy(data / "tokenizers/qwen3/tokenizer.json", qwen)
    for name, content in QWEN_FILES.items():
        (qwen / name).write_text(json.dumps(content))

    english = passages(data / "corpora/en.jsonl", generator)
    chinese = passages(data / "corpora/zh.jsonl", generator)

    def with_image(number: int) -> Record:
        turns = {"human": "<image>\n" + english(80), "gpt": english(500)}
        messages = [{"from": role, "value": text} for role, text in turns.items()]
        return {"image": f"images/{number}.jpg", "conversations": messages}

    def pair(_: int) -> Record:
        return {"prompt": chinese(34), "chosen": chinese(100), "rejected": chinese(76)}

    print("| Records | Written | Input MB | Seconds | A second a rank | Output MB | Peak MiB |")
    print("|---|--:|--:|--:|--:|--:|--:|", flush=True)
    write_images(folder / "images", 391_529, generator)
    records = folder / "records.jsonl"
    convert("LLaVA-1.5", write_records(records, 93_000, with_image), llama, "llava-1.5")
    rate = convert("Qwen2.5-VL", write_records(records, 391_529, with_image), qwen, "qwen2.5-vl")
    peer = rate_of_llama_factory(records, qwen)
    write_records(records, 2_000_000, pair)
    for name, model in {"Llama 2": llama, "Qwen": qwen}.items():
        convert(f"Chinese pairs, {name}", records, model, "deepspeed-chat-step2")
    print(f"\nLLaMA-Factory: {peer:.1f} Qwen2.5-VL records a second; ratio {rate / peer:,.0f}")
