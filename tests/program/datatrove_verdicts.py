"""Reads texts as JSON lines, and writes each with spaCy's words and datatrove's three verdicts.

The first argument is JSON: for each filter, the arguments of its class.
"""

import json
import sys

from datatrove.data import Document
from datatrove.pipeline import filters
from datatrove.utils.text import split_into_words

classes = filters.GopherRepetitionFilter, filters.GopherQualityFilter, filters.FineWebQualityFilter
steps = [make(**given) for make, given in zip(classes, json.loads(sys.argv[1]), strict=True)]
for line in sys.stdin:
    text = json.loads(line)["text"]
    results = [step.filter(Document(text, "")) for step in steps]
    verdicts = ["kept" if result is True else result[1] for result in results]
    words = " ".join(split_into_words(text))
    print(json.dumps({"text": text, "words": words, "verdicts": verdicts}))
