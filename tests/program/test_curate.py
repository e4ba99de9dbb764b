"""What `curate` removes, what it writes, and what it refuses."""

import json
import shutil
import sys

import h5py
import pytest
from chat_models import make_model
from chat_records import pair, sharegpt
from curating import Writer, removals_in, report_in
from harness import only_complaint, write_jsonl
from PIL import Image
from reader import digest_in, flip_bit, read_dataset
from test_guides import follow, steps_of

import tokenmill

NEAR = ("--dedup", "near")
EXACT = ("--dedup", "exact")


def save(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.mark.parametrize("compression", ["none", "gzip"])
def test_exact_copies_go_and_the_first_stays(curator, compression):
    texts = Writer(1).corpus(1500)
    curator.make(texts, "--part-size", "200K", "--compression", compression)
    first = {}
    expected = {i: first[text] for i, text in enumerate(texts) if first.setdefault(text, i) != i}
    assert curator.kept_for(*EXACT) == expected
    curator.check("--against-input", "--sample", 20)
    with h5py.File(next(curator.curated.glob("shards/*"))) as shard:
        assert (shard["data"].compression or "none") == compression
    curator.make(first, name="unique")
    assert digest_in(curator.curated) == digest_in(curator.folder / "unique")


def test_case_accents_spacing_and_punctuation_do_not_hide_a_copy(curator):
    text = Writer(2).text(12) + " Straße λόγος naïve"
    copies = [text.upper(), text.replace(" ", ",\n\t "), text.replace("ï", "i").replace("a", "ａ")]  # noqa: RUF001
    curator.make([text, *copies, "one two three four", "One two three four", text])
    removals = curator.removals(*NEAR)
    assert [(r["document"], r["kept"], r["reason"], r.get("similarity")) for r in removals] == [
        *((number, 0, "near_duplicate", 1) for number in (1, 2, 3)),
        (6, 0, "exact_duplicate", None),
    ]


def test_numbers_count_unless_they_are_folded(curator):
    words = Writer(3).words(40)
    curator.make(" ".join(f"{w} {i * step}" for i, w in enumerate(words, 1)) for step in (7, 1234))
    assert curator.kept_for(*NEAR) == {}
    assert curator.kept_for(*NEAR, "--fold-numbers") == {1: 0}


def test_the_threshold_decides(curator):
    writer = Writer(4)
    texts = [writer.text(304) for _ in range(100)]
    # 200 of 400 shingles are shared, and then 280 of 320.
    for shared in (204, 284):
        texts += [
            f"{' '.join(t.split()[:shared])} {writer.text(304 - shared)}" for t in texts[:100]
        ]
    curator.make(texts)
    counts = [len(curator.removals(*NEAR, "--threshold", value)) for value in (0.4, 0.7, 1)]
    assert counts[0] > 165
    assert 97 <= counts[1] <= 100
    assert counts[2] == 0


def test_a_chain_leads_to_the_kept_document(curator):
    writer = Writer(5)
    texts = [writer.text(200)]
    for _ in range(300):
        texts.append(writer.edited(texts[-1], 1))
    curator.make(texts)
    removals = curator.removals(*NEAR)
    curator.check()
    kept = {r["document"]: r["kept"] for r in removals}
    chained = [r for r in removals if "via" in r]
    assert chained
    assert all(kept[r["via"]] == r["kept"] for r in chained)
    assert len(texts) - len(removals) > 15  # Connected components would leave one.


@pytest.mark.parametrize(
    "values",
    [
        [1, 2.5, -7, None, 2.5],
        [-3.5, -1, None, -2, -1],
        ["NA", -1, None, "nan", -1],
        [2**60, 2**60 + 1, 0, 5, 2**60 + 1],
        ["2024-05-01T10:00:00Z", "2024-05-01T10:00:01Z", None, "2023", "2024-05-01T10:00:01Z"],
    ],
)
def test_prefer_keeps_the_highest_value_and_then_the_first(curator, values):
    writer = Writer(6)
    text = writer.text(300)
    texts = [text, text + " more", text + " more", text.upper(), text]
    records = [
        {"text": t, "v": v, "url": f"u{i}"}
        for i, (t, v) in enumerate(zip(texts, values, strict=True))
    ]
    records.append({"text": writer.text(30), "v": values[0], "url": "last"})
    corpus = save(curator.folder / "a.jsonl", records)
    curator.convert(corpus, "--keep-field", "v", "--keep-field", "url", "--part-size", "3K")
    assert curator.kept_for(*NEAR, "--prefer", "v") == {0: 1, 2: 1, 3: 1, 4: 1}
    curator.check()
    for number, record in enumerate([records[1], records[5]]):
        shown = curator.run("inspect", curator.curated, "--document", number, "--json").stdout
        assert json.loads(shown)["fields"] == {"v": record["v"], "url": record["url"]}


def test_kept_fields_of_any_type_survive(curator):
    values = [1, 2.5, "é" * 300, None, True, [1, {"a": 2}], 2**70, ""]
    texts = Writer(14).corpus(400)
    records = [{"text": text, "v": values[i % 8], "n": i} for i, text in enumerate(texts)]
    for name, some, fields in (("a", records[:200], "vn"), ("b", records[200:], "n")):
        flags = [f"--keep-field={field}" for field in fields]
        curator.convert(save(curator.folder / f"{name}.jsonl", some), "-o", name, *flags)
    curator.run("merge", "a", "b", "--output", curator.output)
    gone = curator.kept_for(*NEAR, "--prefer=n")
    curator.check("--against-input")
    source, result = tokenmill.open(curator.output), tokenmill.open(curator.curated)
    expected = [source.document(i).fields for i in range(len(texts)) if i not in gone]
    assert [result.document(i).fields for i in range(len(result))] == expected
    assert all(kept > document for document, kept in gone.items())


def test_prefer_needs_a_kept_field_that_has_an_order(curator):
    corpus = save(curator.folder / "a.jsonl", [{"text": "a", "tags": [1], "score": 1}])
    curator.convert(corpus, "--keep-field", "tags", "--keep-field", "score")
    complaint = curator.complaint(*EXACT, "--prefer", "scor")
    assert 'no kept field "scor"' in complaint
    assert '"score"' in complaint
    assert "has no order" in curator.complaint(*EXACT, "--prefer", "tags")


def test_against_removes_what_another_dataset_has(curator, model):
    writer = Writer(7)
    old = [writer.text(100) for _ in range(5)]
    new = writer.text(100)
    curator.make([new, old[3], old[1].upper(), new])
    curator.make([*old, old[3]], name="old")
    removals = curator.removals(*NEAR, "--against", "old")
    found = [(r["document"], r["kept"], r.get("against"), r["reason"]) for r in removals]
    assert found == [
        (1, 3, "old", "exact_duplicate"),
        (2, 1, "old", "near_duplicate"),
        (3, 0, None, "exact_duplicate"),
    ]
    curator.check()
    assert report_in(curator.curated)["largest_clusters"][0]["against"] == "old"

    assert "--max-length" not in curator.stderr
    curator.make(old, "--max-length=20", name="cut")
    curator.removals(*NEAR, "--against", "cut")
    assert "cut was made with --max-length 20" in curator.stderr

    curator.make(old, "--tokenizer", model, name="other")
    assert curator.kept_for(*NEAR, "--against", "other") == {1: 3, 2: 1, 3: 0}
    assert "compared by words alone" in curator.stderr
    shutil.rmtree(curator.curated)
    assert "give --dedup near" in curator.complaint(*EXACT, "--against", "other")
    assert "both curated and --against" in curator.complaint(*EXACT, "--against", curator.output)
    shutil.copytree(curator.output, curator.folder / "twin")
    assert "every document would be removed" in curator.complaint(*EXACT, "--against", "twin")


def test_conversations_are_compared_with_their_masks_and_media(curator):
    for name, size in (("a.png", 56), ("b.png", 56), ("c.png", 112)):
        Image.new("RGB", (size, size)).save(curator.folder / name)
    names = ["a.png", "b.png", "a.png", "c.png", "b.png"]
    records = [sharegpt("human: <image>q", "gpt: a", images=[name]) for name in names]
    curator.model = make_model(curator.folder / "model", "qwen2_vl")
    curator.convert(save(curator.folder / "a.jsonl", records), "--template", "qwen2_vl")
    assert curator.kept_for(*NEAR) == {2: 0, 4: 1}
    assert "only their exact duplicates" in curator.stderr
    curator.check("--against-input")
    trained = sum(int(document.mask.sum()) for document in read_dataset(curator.curated))
    assert report_in(curator.curated)["trained_tokens"] == trained


def test_a_preference_pair_stays_or_goes_whole(curator):
    item = Writer(8).text(20)
    answers = [("a", "b"), ("a", "c"), ("a", "b"), ("b", "a"), ("d", item)]
    records = [pair("human: q", chosen=chosen, rejected=other) for chosen, other in answers]
    curator.model = make_model(curator.folder / "model", "llama3")
    corpus = save(curator.folder / "a.jsonl", records)
    curator.convert(corpus, "--template", "llama3", "--compression", "gzip")
    removals = curator.removals(*EXACT, *curator.benchmark([item]))
    assert [(r["document"], r.get("kept")) for r in removals] == [
        (4, 0),
        (5, 1),
        (8, None),
        (9, None),
    ]
    curator.check()


def test_the_pieces_of_a_split_record_are_judged_alone(curator):
    curator.make(
        ["aaaabbbbaaaacccc", "bbbbdddd"], "--eos=none", "--max-length=4", "--overlong=split"
    )
    assert curator.kept_for(*EXACT) == {2: 0, 4: 1}
    curator.check("--against-input")


def test_the_report_has_the_funnel_the_loss_by_source_and_the_clusters(curator):
    writer = Writer(9)
    spam, other = "<b>buy</b> " + writer.text(30), writer.text(30)
    write_jsonl(
        curator.folder / "in/books.jsonl", [other, "", *(writer.text(30) for _ in range(8))]
    )
    web = write_jsonl(curator.folder / "in/web.jsonl", [other, *[spam] * 9])
    web.write_text(web.read_text() + "oops\n")
    curator.convert("in", "--bad-records", "skip")
    summary = curator.curate(*NEAR).stdout
    curator.check()
    assert "exact_duplicate: 9" in summary
    assert "90.0% of in/web.jsonl" in only_complaint(curator.stderr)
    assert curator.run("inspect", curator.curated).stdout == summary
    report = report_in(curator.curated)
    sources = {s["name"]: (s["documents"], s["removed"]) for s in report["sources"]}
    assert sources == {"in/books.jsonl": (9, 0), "in/web.jsonl": (1, 9)}
    clusters = [
        (c["removed"], c["kept"], c["file"], c["text"][:10]) for c in report["largest_clusters"]
    ]
    assert clusters == [(8, 10, "in/web.jsonl", spam[:10]), (1, 0, "in/books.jsonl", other[:10])]
    for name in (
        "dropped.jsonl",
        *(f"rejected/{p.name}" for p in curator.output.glob("rejected/*")),
    ):
        assert (curator.curated / name).read_text() == (curator.output / name).read_text()
    page = (curator.curated / "report.html").read_text()
    funnel = page[page.index('id="funnel"') : page.index('id="loss"')]
    steps = [("empty", 1, 20), ("invalid_json", 1, 19), ("exact_duplicate", 9, 10)]
    assert all("<td>{}</td><td>{}</td><td>{}</td>".format(*step) in funnel for step in steps)
    assert 'id="clusters"' in page
    assert "<b>buy" not in page


def test_a_dry_run_foretells_the_result_and_leaves_its_sketches(curator):
    curator.make(Writer(10).corpus(500), "--part-size", "50K")
    removals = curator.removals(*NEAR, "--threshold", 0.9, "--dry-run")
    assert curator.curate(*NEAR, "--dry-run").stdout.count("a dry run") == 1
    assert len(removals_in(curator.curated)) > len(removals)
    removals, foretold = removals_in(curator.curated), report_in(curator.curated)
    assert not list(curator.curated.glob("**/*.h5"))
    assert "without --dry-run" in curator.run("verify", curator.curated, status=1).stderr
    curator.curate(*NEAR)
    assert "an earlier run has hashed" in curator.stderr
    curator.check()
    assert removals_in(curator.curated) == removals
    for key in ("digest", "documents", "tokens", "removed", "sources", "largest_clusters"):
        assert report_in(curator.curated)[key] == foretold[key]


def test_merged_datasets_are_curated_and_curated_ones_are_merged_and_curated_again(curator):
    texts = Writer(11).corpus(300)
    curator.make(texts[:200], name="a")
    curator.make(texts[100:], name="b")
    curator.run("merge", "a", "b", "--output", curator.output)
    exact = curator.removals(*EXACT)
    curator.check("--against-input", "--sample", 10)
    curator.run("merge", curator.curated, "a", "--output", "both")
    curator.run("verify", "both")
    assert report_in(curator.folder / "both")["removed"]["exact_duplicate"] == len(exact)

    curator.removals(*NEAR)
    direct = digest_in(curator.curated)
    curator.removals(*EXACT)
    curator.output = curator.curated.rename(curator.folder / "once")
    curator.removals(*NEAR)
    curator.check()
    assert digest_in(curator.curated) == direct
    assert report_in(curator.curated)["removed_earlier"]["exact_duplicate"] == len(exact)


def test_a_rerun_mends_damage_and_another_job_is_refused(curator):
    curator.make(Writer(12).corpus(500), "--part-size", "50K")
    curator.curate(*NEAR)
    assert "nothing is left to do" in curator.curate(*NEAR).stderr
    flip_bit(sorted(curator.curated.glob("shards/*"))[1], "data")
    sorted(curator.curated.glob("removed/*"))[2].unlink()
    assert "2 faults" in curator.run("verify", curator.curated, status=1).stderr
    curator.curate(*NEAR)
    curator.check()
    assert report_in(curator.curated)["parts_reused"] == len(curator.shards()) - 2

    assert 'was made with --dedup "near"' in curator.curate(*EXACT, status=1).stderr
    curator.curate(*EXACT, "--overwrite")
    curator.check()
    again = ["dataset.jsonl", "--output", curator.curated]
    assert "holds a curated dataset" in curator.convert(*again, status=1).stderr
    curator.convert(*again, "--overwrite")
    assert removals_in(curator.curated) == []


@pytest.mark.parametrize("array", ["data", "offsets", "origin/positions"])
def test_a_damaged_source_is_refused(curator, array):
    curator.make(Writer(13).corpus(200))
    flip_bit(curator.shards()[0], array)
    assert "is damaged" in curator.complaint(*NEAR)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no step is named"),
        (["--against", "x"], "--against has no effect without --dedup"),
        ([*EXACT, "--threshold", 0.8], "--threshold has no effect without --dedup near"),
        ([*NEAR, "--threshold", 70], "a number from 0.4 to 1"),
        ([*NEAR, "--benchmark-field", "q"], "--benchmark-field has no effect without --benchmark"),
    ],
)
def test_wrong_usage(curator, arguments, message):
    assert message in curator.complaint(*arguments, status=2)
    assert not curator.curated.exists()


def test_the_source_must_be_a_dataset_and_not_the_output(curator):
    assert "dataset" in curator.complaint(*NEAR)
    curator.make(["a"])
    assert "both read and the output" in curator.complaint(*NEAR, "--output", curator.output)
    assert "--memory-limit" in curator.complaint(*NEAR, "--memory-limit", "40M")


def test_a_dry_run_replaces_no_dataset(curator):
    curator.make(["a", "a"])
    curator.curate(*EXACT)
    done = curator.curate(*NEAR, "--dry-run", "--overwrite", status=1)
    assert "a dry run never replaces a dataset" in done.stderr
    curator.check()


def test_an_option_that_replaces_those_of_a_config_file_is_warned_of(curator):
    texts = [Writer(seed).text(20) for seed in range(3)]
    curator.make(texts)
    curator.benchmark(texts[:1], "a.jsonl")
    (curator.folder / "job.ini").write_text("benchmark = a.jsonl\n")
    removals = curator.removals("--config=job.ini", *curator.benchmark(texts[1:2]))
    assert [removal["document"] for removal in removals] == [1]
    assert "--benchmark replaces the values of benchmark in job.ini" in curator.stderr


def test_a_curated_dataset_is_no_corpus(curator):
    curator.make(["a", "a"])
    curator.curate(*EXACT)
    assert "bookkeeping" in curator.convert(curator.curated, "-o", "again", status=1).stderr


def test_the_example_in_the_manual(tool):
    follow(steps_of("curating.md"), tool.folder, sys.executable)
    assert len(removals_in(tool.folder / "clean")) == 400
