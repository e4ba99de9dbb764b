"""A model's own chat template on one core, beside apply_chat_template and the built-in template."""

import itertools
import json
import random
import shutil
import time
from pathlib import Path

from . import targets
from .finetuning import Record, passages, write_records
from .output import against, figure, mib, show_table
from .program import convert_command, last_cores, pinned, read_report, timed

PEER_SAMPLE = 1000


def write_workloads(data: Path, folder: Path) -> dict[str, Path]:
    generator = random.Random(1)
    english = passages(data / "corpora/en.jsonl", generator)

    def chat(exchanges: int, question: int, answer: int) -> Record:
        turns = [("user", question), ("assistant", answer)] * exchanges
        return {"messages": [{"role": role, "content": english(size)} for role, size in turns]}

    return {
        "One exchange": write_records(folder / "one.jsonl", 200_000, lambda _: chat(1, 200, 600)),
        "Four exchanges": write_records(folder / "four.jsonl", 50_000, lambda _: chat(4, 200, 600)),
        "Short turns": write_records(folder / "short.jsonl", 200_000, lambda _: chat(3, 40, 80)),
    }


def run_ours(records: Path, model: Path, template: str) -> tuple[float, int]:
    """The records a second with start-up, and the peak memory. Leaves the dataset."""
    output = records.with_name("dataset")
    shutil.rmtree(output, ignore_errors=True)
    flags = (f"--template={template}", f"--memory-limit={targets.TIGHT_LIMIT}")
    seconds, _ = timed(*convert_command(model, records, output, *flags))
    report = read_report(output)
    return report["records_written"] / seconds, report["peak_memory_bytes"]


def race_on(records: Path, model: Path, runs: int) -> dict[str, str]:
    from transformers import AutoTokenizer  # noqa: PLC0415

    import tokenmill  # noqa: PLC0415

    tokenizer = AutoTokenizer.from_pretrained(model)
    with records.open(encoding="utf-8") as lines:
        sample = [json.loads(line)["messages"] for line in itertools.islice(lines, PEER_SAMPLE)]
    peer = built_in = own = 0.0
    for _ in range(runs):
        start = time.perf_counter()
        expected = tokenizer.apply_chat_template(sample, return_dict=False)
        peer = max(peer, PEER_SAMPLE / (time.perf_counter() - start))
        built_in = max(built_in, run_ours(records, model, "qwen3")[0])
        rate, peak = run_ours(records, model, "auto")
        own = max(own, rate)
    dataset = tokenmill.open(records.with_name("dataset"))
    if [dataset.document(i).ids.tolist() for i in range(PEER_SAMPLE)] != expected:
        raise SystemExit(f"{records.name}: apply_chat_template gives other ids")
    return {
        "Records/s": figure(own),
        "MiB": mib(peak),
        "apply_chat_template": figure(peer),
        "Ratio": f"**{figure(own / peer)}×**",
        "Target": against(own / peer, targets.OVER_APPLY_CHAT_TEMPLATE),
        "Over the built-in": figure(own / built_in),
    }


def race_templates(data: Path, runs: int, folder: Path) -> None:
    model = data / "tokenizers/qwen3"
    workloads = write_workloads(data, folder)
    with pinned(last_cores(1)):
        rows = [{"Records": name} | race_on(path, model, runs) for name, path in workloads.items()]
    show_table(f"Qwen3's own template, best of {runs} runs on one core:", rows)
