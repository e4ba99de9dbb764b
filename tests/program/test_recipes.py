"""Each file of configs/recipes, against what its trainer would have built."""

import csv

import pytest
from chat_models import make_model
from families import yttm_file
from harness import ROOT
from PIL import Image
from reader import labelled_in, read_dataset
from references import you_token_to_me
from test_chat import save
from test_media import asking
from tokenizers import Tokenizer, processors


def cook(tool, recipe, *arguments):
    tool.convert(*arguments, "--config", ROOT / f"configs/recipes/{recipe}.ini")
    return read_dataset(tool.output)


@pytest.fixture
def tokenizer(tool):
    """One that puts a BOS first by default."""
    tool.model = make_model(tool.folder / "model", "qwen2_vl")
    made = Tokenizer.from_file(str(tool.model / "tokenizer.json"))
    bos = [("<s>", made.token_to_id("<s>"))]
    made.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=bos)
    made.save(str(tool.model / "tokenizer.json"))
    return made


@pytest.mark.parametrize(
    ("recipe", "token", "count"),
    [("llava-1.5", "<image>", 576), ("qwen2.5-vl", "<|image_pad|>", 336)],
)
def test_vision(tool, tokenizer, recipe, token, count):
    Image.new("RGB", (1920, 1080)).save(tool.folder / "a.jpg")
    (document,) = cook(tool, recipe, save(tool, [asking(image="a.jpg")]))
    assert document.ids.tolist().count(tokenizer.token_to_id(token)) == count


@pytest.mark.parametrize(
    ("step", "sides", "end"),
    [(1, ["chosen"], "</s>"), (2, ["chosen", "rejected"], "<|endoftext|>")],
)
def test_deepspeed_chat(tool, tokenizer, texts, step, sides, end):
    records = [{"prompt": text, "chosen": "yes " + text, "rejected": "no"} for text in texts[:60]]
    cook(tool, f"deepspeed-chat-step{step}", save(tool, records))
    tokenizer.enable_truncation(512)
    whole = [f" {record['prompt']} {record[side]}{end}" for record in records for side in sides]
    encoded = [[e.ids, e.ids] for e in tokenizer.encode_batch(whole)]
    if step == 2:  # A prompt that fills the limit leaves two equal sides.
        pairs = [encoded[at : at + 2] for at in range(0, len(encoded), 2)]
        encoded = [side for pair in pairs if pair[0] != pair[1] for side in pair]
        assert tool.report()["records_dropped"] == {"nothing_to_train": 60 - len(encoded) // 2}
    assert labelled_in(tool.output) == encoded
    assert tool.report()["records_truncated"] > 0


def test_smartedit(tool, tokenizer):
    captions = [*(f"cat {number}" for number in range(40)), '"a"\tb <img_0>', "long " * 400]
    with (tool.folder / "cc12m.tsv").open("w", newline="") as file:
        csv.writer(file, delimiter="\t").writerows(["a.jpg", caption] for caption in captions)
    documents = cook(tool, "smartedit-captions", "cc12m.tsv")
    first = tokenizer.get_vocab_size()
    ending = [*range(first + 1, first + 33), tokenizer.token_to_id("</s>")]
    for caption, document in zip(captions, documents, strict=True):
        ids = document.ids.tolist()
        assert len(ids) <= 256
        assert (ids.count(first), ids.count(first + 1)) == (1, 1)
        assert document.ids[document.mask == 1].tolist() == [
            *tokenizer.encode("Here it is:", add_special_tokens=False).ids,
            *ending,
        ]
        assert " ".join(map(str, tokenizer.encode(caption[:4]).ids[2:])) in " ".join(map(str, ids))
    assert len({len(document.ids) for document in documents[:10]}) > 2
    reseeded = cook(tool, "smartedit-captions", "cc12m.tsv", "--seed", 1, "--overwrite")
    assert [len(d.ids) for d in reseeded] != [len(d.ids) for d in documents]

    halves = cook(tool, "smartedit-clip", "cc12m.tsv", "--overwrite")
    assert [(d.path, d.position) for d in halves] == [(d.path, d.position) for d in documents]
    assert len(halves[-1].ids) == 77


def test_ru_transformers(tool):
    tool.model = yttm_file(tool.folder)
    books = ["Глава 1.\n\n—Да,«нет»!\n", "one(two)"]
    for number, book in enumerate(books):
        (tool.folder / f"{number}.txt").write_text(book)
    documents = cook(tool, "ru_transformers", "?.txt")
    assert [d.ids.tolist() for d in documents] == you_token_to_me(tool.model, books, prepared=True)
