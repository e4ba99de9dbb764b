"""Runs the real LLaMA-Factory, in an environment of its own: python llama_factory.py JOBS.json

Each job names a model folder, a data file with its dataset_info entry, and LLaMA-Factory's own
arguments. What it makes of the records is written beside the jobs.
"""

import json
import sys
import time
from datetime import datetime
from functools import cache
from pathlib import Path

from llamafactory.data import tool_utils
from llamafactory.data.converter import get_dataset_converter
from llamafactory.data.parser import DatasetAttr
from llamafactory.data.processor import PairwiseDatasetProcessor, SupervisedDatasetProcessor
from llamafactory.data.template import get_template_and_fix_tokenizer
from llamafactory.hparams import DataArguments, ModelArguments
from llamafactory.model import load_tokenizer


class FixedDay(datetime):
    @classmethod
    def now(cls, tz=None):
        return cls(2024, 7, 26)


tool_utils.datetime = FixedDay  # Llama 3's prompt for tools has the date in it.


@cache
def load(model, template, settings):
    """Once for each template, since that changes the tokenizer."""
    return load_tokenizer(ModelArguments(model_name_or_path=model, **dict(settings)))


def encode(job):
    loaded = load(job["model"], job["data"]["template"], tuple(job["media"].items()))
    arguments = DataArguments(**job["data"])
    template = get_template_and_fix_tokenizer(loaded["tokenizer"], arguments)
    attributes = DatasetAttr("file", "records")
    attributes.join(job["info"])
    convert = get_dataset_converter(attributes.formatting, attributes, arguments)
    kind = PairwiseDatasetProcessor if attributes.ranking else SupervisedDatasetProcessor
    processor = kind(template=template, data_args=arguments, **loaded)

    records = json.loads(Path(job["records"]).read_text())
    started = time.perf_counter()
    rows = [convert(record) for record in records]
    made = processor.preprocess_dataset({key: [row[key] for row in rows] for key in rows[0]})
    seconds = time.perf_counter() - started
    sides = ["chosen_", "rejected_"] if attributes.ranking else [""]
    samples = [
        [[made[side + "input_ids"][i], made[side + "labels"][i]] for side in sides]
        for i in range(len(made[sides[0] + "labels"]))
    ]
    return {"samples": samples, "seconds": seconds}


if __name__ == "__main__":
    path = Path(sys.argv[1])
    for number, job in enumerate(json.loads(path.read_text())):
        path.with_name(f"result-{number}.json").write_text(json.dumps(encode(job)))
