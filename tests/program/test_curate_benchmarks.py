"""`curate --benchmark`."""

import itertools
import json

import pyarrow
import pyarrow.parquet
import pytest
from benchmark.shingles import words_of
from curating import Writer, report_in


def items_found(removals):
    return {removal["document"]: removal["item"] for removal in removals}


@pytest.mark.parametrize("rule", ["half", "13-gram"])
@pytest.mark.parametrize("language", ["en", "ru", "zh"])
def test_planted_items_are_found_in_any_case_and_spacing(curator, language, rule):
    writer = Writer(1, language)
    items = [writer.text(writer.random.randint(13, 80)) for _ in range(200)]
    changes = [str, str.upper, str.title, lambda text: text.replace(writer.gap, " \n\t")]
    texts = [writer.text(100) for _ in range(400)]
    for number, item in enumerate(items[:150]):
        texts[2 * number] = f"{writer.text(30)}. {changes[number % 4](item)}! {writer.text(30)}"
    curator.make(texts, "--part-size", "100K")
    removals = curator.removals(*curator.benchmark(items), "--benchmark-rule", rule)
    assert items_found(removals) == {2 * number: number for number in range(150)}
    for removal in removals:
        span = words_of(texts[removal["document"]])[slice(*removal["words"])]
        assert (removal["benchmark"], span) == ("items.jsonl", words_of(items[removal["item"]]))
    curator.check()
    totals = [{"file": "items.jsonl", "items": 200, "unchecked": 0, "found": 150}]
    assert report_in(curator.curated)["benchmarks"] == totals


def test_over_half_of_an_item_must_be_in_one_document(curator):
    words = Writer(2).words(40)
    parts = [words[:20], words[20:], words[:21], [*words[:11], "x", *words[29:]], words[:12]]
    curator.make(" ".join(part) for part in parts)
    benchmark = curator.benchmark([" ".join(words)])
    assert items_found(curator.removals(*benchmark)) == {2: 0, 3: 0}
    assert set(items_found(curator.removals(*benchmark, "--benchmark-rule=13-gram"))) == {0, 1, 2}


@pytest.mark.parametrize("rule", ["half", "13-gram"])
def test_no_document_goes_for_a_common_phrase(curator, rule):
    writer = Writer(3)
    instruction, idiom = writer.text(40), writer.text(9)
    items = [f"{instruction} {writer.text(size)}" for size in [1, 3, 10, 30] * 10]
    items += [f"{idiom} {writer.text(5)}", *[writer.text(30)] * 20, "what is the answer"]
    harmless = [
        f"{writer.text(9)} {phrase} {writer.text(9)}" for phrase in (instruction, idiom, items[-1])
    ]
    curator.make([*harmless, *items[:42]])
    removals = curator.removals(*curator.benchmark(items), "--benchmark-rule", rule)
    assert items_found(removals) == {3 + number: number for number in range(42)}
    assert "1 of 62 items are too short" in curator.stderr


@pytest.mark.parametrize("rule", ["half", "13-gram"])
def test_variants_of_a_question_do_not_hide_it(curator, rule):
    writer = Writer(9)
    instruction, topic = writer.text(50), writer.text(40)
    halves = [(writer.text(20), writer.text(20)) for _ in range(40)]
    items = [f"{instruction} {start} {n} {end}" for start, end in halves for n in range(5)]
    items += [f"{topic} {writer.text(15)}" for _ in range(5)]
    curator.make([instruction, topic, *(f"{start} 77 {end}" for start, end in halves)])
    removals = curator.removals(*curator.benchmark(items), "--benchmark-rule", rule)
    assert items_found(removals) == {2 + number: 5 * number for number in range(40)}


def test_a_duplicate_is_not_removed_for_a_contaminated_document(curator):
    writer = Writer(4)
    text, item = writer.text(400), writer.text(15)
    curator.make([f"{text} {item}", text, text])
    removals = curator.removals("--dedup", "near", *curator.benchmark([item]))
    assert [(r["document"], r.get("kept")) for r in removals] == [(0, None), (2, 1)]


def test_several_files_formats_and_fields(curator):
    writer = Writer(5)
    texts = [writer.text(20) for _ in range(6)]
    curator.make(texts)
    records = [{"q": writer.text(9), "a": {"choices": texts[0].split()}}, {"q": texts[1], "a": 1}]
    (curator.folder / "a.json").write_text(json.dumps(records))
    (curator.folder / "b.csv").write_text(f"id,q\n1,{writer.text(9)}\n2,{texts[2]}\n")
    (curator.folder / "c.md").write_text(f"{texts[3]}\n")
    files = [word for name in ("a.json", "b.csv", "c.md") for word in ("--benchmark", name)]
    removals = curator.removals(*files, "--benchmark-field=q", "--benchmark-field=a.choices")
    expected = [("a.json", 0), ("a.json", 1), ("b.csv", 1), ("c.md", 0)]
    assert [(removal["benchmark"], removal["item"]) for removal in removals] == expected


def test_items_inside_one_object_are_not_taken_for_one_item(curator):
    texts = [Writer(seed).text(20) for seed in range(3)]
    curator.make(texts)
    items = [{"input": text} for text in texts[1:]]
    (curator.folder / "task.json").write_text(json.dumps({"name": "task", "examples": items}))
    task = "--benchmark=task.json"
    assert "or a list of items with --benchmark-records" in curator.complaint(task)
    assert "--benchmark-records examples" in curator.complaint(task, "--benchmark-field=examples")
    flags = ("--benchmark-records=examples", "--benchmark-field=input")
    assert items_found(curator.removals(task, *flags)) == {1: 0, 2: 1}
    other = curator.curate(*curator.benchmark(texts), flags[0], status=1)
    assert "no benchmark is a .json file" in other.stderr


def test_a_table_without_the_field_names_the_flag(curator):
    curator.make(["one"])
    (curator.folder / "a.csv").write_text("id,question\n1,what is it\n")
    pyarrow.parquet.write_table(pyarrow.table({"question": ["a"]}), curator.folder / "a.parquet")
    for name in ("a.csv", "a.parquet"):
        assert '"question"); name them with --benchmark-field' in curator.complaint(
            "--benchmark", name
        )


def test_a_parquet_benchmark_fits_a_low_limit(curator):
    texts = [Writer(seed).text(20) for seed in range(3)]
    curator.make(texts)
    pyarrow.parquet.write_table(pyarrow.table({"text": texts[1:]}), curator.folder / "a.parquet")
    removals = curator.removals("--benchmark=a.parquet", "--dedup=near", "--memory-limit=128M")
    assert items_found(removals) == {1: 0, 2: 1}
    assert report_in(curator.curated)["peak_memory_bytes"] <= 128 << 20


def test_a_benchmark_that_gives_nothing_to_match_is_an_error(curator):
    curator.make(["some text"])
    benchmark = curator.benchmark(["yes", "no"])
    assert "has nothing to match" in curator.complaint(*benchmark)
    benchmark = curator.benchmark([Writer(6).text(20)])
    assert 'no field "txt" (found "id", "text")' in curator.complaint(
        *benchmark, "--benchmark-field=txt"
    )
    fields = ["--benchmark-field=text", "--benchmark-field=answr"]
    assert 'no benchmark has the field "answr"' in curator.complaint(*benchmark, *fields)
    assert "has no items" in curator.complaint(*curator.benchmark([]))
    (curator.folder / "items.jsonl").write_text('{"text": "a"}\n{"text": \n')
    assert "items.jsonl, byte 14" in curator.complaint(*benchmark)
    assert "gone.jsonl" in curator.complaint("--benchmark", "gone.jsonl")
    assert not curator.curated.exists()


def test_a_suite_that_does_not_fit_takes_several_passes(curator):
    writer = Writer(7)
    items = [writer.text(100) for _ in range(15_000)]
    curator.make([f"{items[-1 - i]} {items[i]}" for i in range(0, 7000, 100)] + ["clean"])
    flags = [*curator.benchmark(items), "--dry-run", "--memory-limit"]
    expected = {number: 100 * number for number in range(70)}
    for limit, has_one_pass in ((80, False), (256, True)):
        assert items_found(curator.removals(*flags, f"{limit}M")) == expected
        passes = len(list(curator.curated.glob(".checkpoints/*"))) / len(curator.shards())
        assert (passes == 1) == has_one_pass
        report = report_in(curator.curated)
        assert report["benchmarks"][0]["found"] == 140
        assert report["peak_memory_bytes"] <= limit << 20


def test_gsm8k_is_found_where_it_is_planted_and_not_in_books(curator, real_data):
    benchmark = real_data / "finetune/gsm8k/test.jsonl"
    questions = [json.loads(line)["question"] for line in benchmark.read_text().splitlines()]
    with (real_data / "corpora/en.jsonl").open() as lines:
        texts = [json.loads(line)["text"] for line in itertools.islice(lines, 0, None, 16)]
    changes = [str.upper, str.lower, lambda text: text.replace(" ", "\n\u00a0 ")]
    for number, question in enumerate(questions):
        text = texts[2 * number]
        texts[2 * number] = f"{text[:500]} {changes[number % 3](question)} {text[500:]}"
    curator.model = real_data / "tokenizers/gpt2"
    curator.make(texts)
    removals = curator.removals("--benchmark", benchmark, "--benchmark-field=question")
    assert list(items_found(removals)) == [2 * number for number in range(len(questions))]
    assert report_in(curator.curated)["benchmarks"][0]["found"] == len(questions)
