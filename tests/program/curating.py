"""Runs `curate`, and computes in Python what its result is compared with."""

import json
import random
import shutil

from harness import Tool, only_complaint, write_jsonl
from reader import read_dataset

ALPHABETS = {
    "en": "abcdefghijklmnopqrstuvwxyz",
    "ru": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "zh": "".join(map(chr, range(0x4E00, 0x5A00))),
}


class Writer:
    """Makes texts that share no 5-gram by chance."""

    def __init__(self, seed, language="en"):
        self.random = random.Random(seed)
        self.gap = "" if language == "zh" else " "
        letters = ALPHABETS[language]
        sizes = [1] if language == "zh" else range(2, 8)
        self.vocabulary = [
            "".join(self.random.choices(letters, k=self.random.choice(sizes))) for _ in range(5000)
        ]

    def words(self, count):
        return self.random.choices(self.vocabulary, k=count)

    def text(self, count):
        return self.gap.join(self.words(count))

    def edited(self, text, edits):
        words = text.split() if self.gap else list(text)
        for place in self.random.sample(range(len(words)), edits):
            words[place] = self.text(1)
        return self.gap.join(words)

    def corpus(self, count):
        """With exact copies, near copies and chains of edits."""
        texts = []
        for _ in range(count):
            if not texts or self.random.random() < 0.4:
                texts.append(self.text(self.random.choice([3, 40, 150])))
            else:
                texts.append(self.edited(self.random.choice(texts), self.random.choice([0, 1, 3])))
        return texts


def removals_in(folder):
    paths = sorted(folder.glob("removed/*"))
    return [json.loads(line) for path in paths for line in path.read_text().splitlines()]


def report_in(folder):
    return json.loads((folder / "report.json").read_text())


def comparable(document):
    mask = None if document.mask is None else document.mask.tolist()
    return document._replace(ids=document.ids.tolist(), mask=mask)


class Curator(Tool):
    """`output` is the dataset that is curated, and `curated` the result."""

    def __init__(self, folder, model):
        super().__init__(folder, model)
        self.curated = folder / "curated"
        self.stderr = ""

    def make(self, texts, *arguments, name="dataset"):
        corpus = write_jsonl(self.folder / f"{name}.jsonl", texts)
        self.convert(corpus, "--output", self.folder / name, *arguments)

    def benchmark(self, items, name="items.jsonl"):
        return ["--benchmark", write_jsonl(self.folder / name, items).name]

    def curate(self, *arguments, **options):
        done = self.run("curate", self.output, "--output", self.curated, *arguments, **options)
        self.stderr = done.stderr
        return done

    def removals(self, *arguments, **options):
        """Curates afresh, and returns the lines of removed/."""
        shutil.rmtree(self.curated, ignore_errors=True)
        self.curate(*arguments, **options)
        return removals_in(self.curated)

    def kept_for(self, *arguments, **options):
        return {r["document"]: r["kept"] for r in self.removals(*arguments, **options)}

    def check(self, *verify):
        """The result must be the source without the listed documents, and sound."""
        source = read_dataset(self.output)
        removals = removals_in(self.curated)
        gone = {removal["document"] for removal in removals}
        assert len(gone) == len(removals)
        kept = [comparable(d) for number, d in enumerate(source) if number not in gone]
        assert list(map(comparable, read_dataset(self.curated))) == kept
        for removal in removals:
            origin = source[removal["document"]]
            assert (removal["file"], removal["position"]) == (origin.path, origin.position)
            assert "against" in removal or removal.get("kept") not in gone
        reasons = [removal["reason"] for removal in removals]
        names = ("exact_duplicate", "near_duplicate", "contaminated", *reasons)
        assert report_in(self.curated)["removed"] == {name: reasons.count(name) for name in names}
        assert not list(self.curated.glob(".*"))
        self.run("verify", self.curated, *verify)

    def complaint(self, *arguments, status=1, **options):
        done = self.curate(*arguments, status=status, **options)
        assert not (self.curated / "index.h5").exists()
        return only_complaint(done.stderr)
