"""report.html, and the totals by source that it shares with report.json."""

import json
import os
import shutil
from dataclasses import dataclass, field
from html.parser import HTMLParser

import pytest
from chat_models import make_model
from chat_records import sharegpt
from harness import write_jsonl
from reader import expected_ids, ids_in

# Nothing that runs, fetches or links.
TAGS = {
    *("html", "head", "meta", "title", "style", "body", "header", "main", "section", "div"),
    *("h1", "h2", "p", "small", "i", "bdi", "dl", "dt", "dd"),
    *("table", "thead", "tbody", "tr", "th", "td", "svg", "g", "rect", "line", "text"),
}
ATTRIBUTES = {
    *("lang", "charset", "http-equiv", "name", "content", "id", "class", "role"),
    *("aria-label", "aria-hidden", "x", "y", "x1", "x2", "y1", "y2", "width", "height"),
}
HOSTILE = "<img src=x onerror=alert(1)>&amp;\"'{0}<!--"


@dataclass
class Element:
    tag: str
    children: list = field(default_factory=list)

    def text(self):
        return "".join(part if isinstance(part, str) else part.text() for part in self.children)

    def all(self, tag):
        for child in self.children:
            if isinstance(child, Element):
                yield from [child] if child.tag == tag else child.all(tag)

    def rows(self):
        return [[cell.text() for cell in row.all("td")] for row in self.all("tr")][1:]


class Page(HTMLParser):
    """The elements that have an id, of a page that must be well nested and self-contained."""

    def __init__(self, tool):
        super().__init__()
        self.open, self.by_id = [Element("")], {}
        self.feed((tool.output / "report.html").read_text(encoding="utf-8"))
        self.close()
        (root,) = self.open
        (style,) = root.all("style")
        assert "url(" not in style.text()
        assert "@import" not in style.text()

    def __getitem__(self, name):
        return self.by_id[name]

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        assert tag in TAGS
        assert set(attributes) <= ATTRIBUTES
        for name in {"x", "y", "width", "height"} & set(attributes):
            assert -10 < float(attributes[name].rstrip("%")) < 250
        element = Element(tag)
        self.open[-1].children.append(element)
        self.by_id[attributes.get("id")] = element
        if tag != "meta":
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def number(text):
    return float(text.strip("~<>%").replace(",", ""))


def sources(tool):
    listed = tool.report()["sources"]
    return {row["name"]: (row["files"], row["documents"], row["tokens"]) for row in listed}


def total(tool, texts, files=1):
    documents = expected_ids(tool.model, texts)
    return files, len(documents), sum(map(len, documents))


def redraw(tool, *arguments, **changes):
    """The page of a finished job, made again from a changed report."""
    (tool.output / "report.json").write_text(json.dumps(tool.report() | changes))
    (tool.output / "report.html").unlink()
    assert "nothing is left to do" in tool.convert(*arguments).stderr
    return Page(tool)


def test_the_page_agrees_with_the_shards(tool, texts):
    write_jsonl(tool.folder / "a.jsonl", [*texts[:100], "", "", None])
    write_jsonl(tool.folder / "b.jsonl", texts[100:130])
    tool.convert("b.jsonl", "a.jsonl")
    page, lengths = Page(tool), [len(ids) for ids in ids_in(tool.output)]
    tokens = sum(lengths)
    assert f"Tokens{tokens:,}" in page["figures"].text()
    columns = [tip.text().split()[-2] for tip in page["lengths"].all("title")]
    assert sum(map(number, columns)) == len(lengths)
    for cutoff, *shares in ([*map(number, row)] for row in page["kept"].rows()):
        fit = [length for length in lengths if length <= cutoff]
        truncated = sum(min(length, cutoff) for length in lengths)
        exact = [len(fit) / len(lengths), truncated / tokens, sum(fit) / tokens]
        assert shares == pytest.approx([100 * share for share in exact], abs=0.1)
    assert shares == [100, 100, 100]
    expected = {"a.jsonl": total(tool, texts[:100]), "b.jsonl": total(tool, texts[100:130])}
    assert sources(tool) == expected
    assert [row[:3] for row in page["sources"].rows()] == [
        [name, f"{documents:,}", f"{count:,}"] for name, (_, documents, count) in expected.items()
    ]
    assert [row[:2] for row in page["drops"].rows()] == [["empty", "2"], ["null", "1"]]
    assert [row[0] for row in page["ranks"].rows()] == ["0"]


@pytest.mark.parametrize("words", [1, 70_000])
def test_one_document(tool, words):
    write_jsonl(tool.folder / "a.jsonl", [" ".join("e" * words)])
    tool.convert("a.jsonl", "--bos", "none", "--eos", "none")
    page = Page(tool)
    (column,) = page["lengths"].all("title")
    assert column.text().endswith(": 1 document")
    assert page["kept"].rows()[-1][1:] == ["100%"] * 3


def test_names_tokens_and_options_stay_text(tool):
    shown = {HOSTILE: HOSTILE, "a\n\x1b": r"a\x0a\x1b", "книга": "книга"}
    shown |= {os.fsdecode(b"\xff<"): r"\xff<", os.fsdecode(b"\xfe<"): r"\xfe<"}
    for name in shown:
        write_jsonl(tool.folder / "in" / f"{name}.jsonl", ["one"])
    token = "</style><script>alert(1)</script>"
    tool.convert("in", "--add-token", token, "--eos", token)
    page = Page(tool)
    assert {row[0] for row in page["sources"].rows()} == {f"in/{n}.jsonl" for n in shown.values()}
    assert dict(page["details"].rows())["EOS"].startswith(token)
    assert token in dict(page["options"].rows())["add-token"]


def test_conversations(tool):
    tool.model = make_model(tool.folder / "model", "qwen")
    records = [sharegpt("human: q", "gpt: " + "a b " * count) for count in (1, 20, 700)]
    (tool.folder / f"{HOSTILE}.json").write_text(json.dumps(records))
    tool.convert(f"{HOSTILE}.json", "--template", "qwen", "--max-length", 300)
    page, report = Page(tool), tool.report()
    assert f"Trained on{report['trained_tokens']:,}" in page["figures"].text()
    assert number(page["uncut"].rows()[0][-1]) == report["uncut_lengths"]["max"] > 512
    assert [*map(number, page["cutoffs"].rows()[0])] == [*report["cutoffs"][0].values()]
    assert page["longest"].rows() == [
        [f"{HOSTILE}.json", str(row["position"]), f"{row['tokens']:,}"] for row in report["longest"]
    ]


def test_one_slow_rank_of_1024_shows(tool, corpus):
    tool.convert(corpus)
    seconds = [50.0 if rank == 700 else 20 + rank % 3 for rank in range(1024)]
    page = redraw(tool, corpus, ranks=1024, rank_seconds=seconds, rank_bytes=[1] * 1024)
    columns = [tip.text() for tip in page["ranks"].all("title")]
    assert (len(columns), columns[43]) == (64, "ranks 688 to 703: 20 s to 50 s")
    assert page["ranks"].rows()[-1] == ["700", "1 B", "50 s"]


def test_the_page_is_a_file_of_the_dataset(tool, corpus):
    page = tool.output / "report.html"
    tool.output.mkdir()
    page.write_text("mine")
    assert "report.html is in the way" in tool.refusal(corpus, "--overwrite")
    assert page.read_text() == "mine"
    page.unlink()
    tool.convert(corpus)
    first, index = page.read_bytes(), (tool.output / "index.h5").stat().st_mtime_ns
    page.rename(f"{page}.partial")
    assert "report.html was missing" in tool.convert(corpus).stderr
    assert (page.read_bytes(), (tool.output / "index.h5").stat().st_mtime_ns) == (first, index)
    assert not list(tool.output.glob("*.partial"))
    tool.refusal(
        corpus,
        "--overwrite",
        "--max-length",
        3,
        "--overlong",
        "drop",
        "--text-pattern",
        "a b c {text}",
    )
    assert not page.exists()


def test_sources_of_a_job_resumed_on_hosts_from_a_moved_folder(tool, texts):
    files = {"a": texts[:70], "b": [""], "c": [], "d": texts[70:73], "e": texts[73:150]}
    for name, some in files.items():
        write_jsonl(tool.folder / f"in/{name}.jsonl", some)
    tool.convert("in", "--part-size", "16K")
    (tool.output / "index.h5").unlink()
    tool.shards().pop(0).unlink()
    for host in "xy":
        shutil.copytree(tool.folder / "in", tool.folder / host / "moved")
    tool.output.rename(tool.folder / "y/dataset")
    tool.convert_on_hosts("xy", "moved")
    tool.output = tool.folder / "x/dataset"
    assert tool.report()["parts_reused"] > 1
    assert sources(tool) == {f"moved/{n}.jsonl": total(tool, some) for n, some in files.items()}
    assert len(Page(tool)["ranks"].rows()) == 2


def test_many_files_go_by_folder_in_any_order(tool, texts):
    names = [f"in/{'ab'[i % 2]}/{i}.jsonl" for i in range(120)] + ["alone.jsonl"]
    for name, text in zip(names, texts, strict=False):
        write_jsonl(tool.folder / name, [text])
    tool.convert(*names)
    assert sources(tool) == {
        "in/a/": total(tool, texts[0:120:2], files=60),
        "in/b/": total(tool, texts[1:120:2], files=60),
        "alone.jsonl": total(tool, texts[120:121]),
    }


def test_of_one_large_folder_the_largest_files_are_named_also_after_a_merge(tool):
    texts = ["e " * count for count in range(1, 131)]
    for i, text in enumerate(texts):
        write_jsonl(tool.folder / f"in/{i}.jsonl", [text])
    tool.convert("in")
    named = {f"in/{i}.jsonl": total(tool, texts[i : i + 1]) for i in range(30, 130)}
    assert sources(tool) == named | {None: total(tool, texts[:30], files=30)}
    assert Page(tool)["sources"].rows()[-1][:2] == ["all others 30 files", "30"]

    tool.output.rename(tool.folder / "many")
    tool.convert("in/129.jsonl")
    shutil.copytree(tool.output, tool.folder / "one")
    (tool.output / "report.json").unlink()
    tool.output.rename(tool.folder / "bare")
    tool.run("merge", "many", "one", "bare", "--output", tool.output)
    del named["in/30.jsonl"]
    assert sources(tool) == named | {
        "in/129.jsonl": total(tool, texts[129:] * 2, files=2),
        "bare": total(tool, texts[129:], files=0),
        None: total(tool, texts[:31], files=31),
    }
    assert "ranks" not in Page(tool).by_id
