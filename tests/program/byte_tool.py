"""Conversions with a tokenizer that has a token for each byte, so that results read as text."""

import itertools
import json
import shutil

from harness import ROOT, Tool
from reader import read_dataset
from tokenizers import Tokenizer

CASES = ROOT / "tests/cases"
TOKENIZER = Tokenizer.from_file(str(CASES / "tok/tokenizer.json"))
EOS = "<|endoftext|>"


def decoded(ids):
    return TOKENIZER.decode([int(id) for id in ids], skip_special_tokens=False)


class ByteTool(Tool):
    def __init__(self, folder):
        super().__init__(folder, CASES / "tok")
        self.stderr = ""

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def save(self, records, name="a.jsonl"):
        return self.write(name, "".join(json.dumps(record) + "\n" for record in records))

    def documents(self, *arguments, **options):
        """Converts into a fresh output, and keeps the messages."""
        shutil.rmtree(self.output, ignore_errors=True)
        self.stderr = self.convert(*arguments, **options).stderr
        return list(read_dataset(self.output))

    def texts(self, *arguments, **options):
        return [decoded(d.ids).removesuffix(EOS) for d in self.documents(*arguments, **options)]

    def answers(self, *arguments, template="chatml"):
        """For each document, its trained runs without the token that ends them."""
        return [
            [
                decoded(id for id, _ in run).removesuffix("<|im_end|>\n")
                for is_trained, run in itertools.groupby(
                    zip(d.ids, d.mask, strict=True), lambda pair: pair[1]
                )
                if is_trained
            ]
            for d in self.documents(*arguments, "--template", template)
        ]

    def warnings(self):
        return [line for line in self.stderr.splitlines() if "warning:" in line]

    def failure(self, *arguments):
        """The last message of a conversion that must fail."""
        shutil.rmtree(self.output, ignore_errors=True)
        return self.convert(*arguments, status=1).stderr.splitlines()[-1]

    def dropped(self):
        lines = (self.output / "dropped.jsonl").read_text().splitlines()
        return [(e["file"], e["position"], e["reason"]) for e in map(json.loads, lines)]
