"""What test_python_trl.py runs where TRL is: python python_trl.py NAME, in a folder of its own.

Importing PyTorch and TRL takes longer than any check, so each function makes several.
"""

import base64
import io
import json
import os
import pickle
import random
import runpy
import sys
import tracemalloc
import warnings
from pathlib import Path

import datasets
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
import transformers as hf
from chat_records import write_video
from harness import PROGRAM, ROOT, Tool
from PIL import Image
from torch.testing import assert_close
from torch.utils.data import DataLoader

import tokenmill

MODELS = runpy.run_path(ROOT / "examples/make_model.py")
SUMS = [(a, b) for a in range(8) for b in range(8)]
ONE_STEP = {"max_steps": 1, "use_cpu": True, "bf16": False, "save_strategy": "no"}
TAGGED = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{% if m.role == 'assistant' %}"
    "{% generation %}{{ m.content }}<|im_end|>{% endgeneration %}"
    "{% else %}{{ m.content }}<|im_end|>{% endif %}{{ '\\n' }}{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def says(role, content):
    return {"role": role, "content": content}


def exchange(a, b):
    return [says("user", f"{a}+{b}?"), says("assistant", f"{'It is ' * (a % 3)}{a + b}.")]


CHATS = [{"messages": exchange(a, b) + exchange(b, a) * (b % 2)} for a, b in SUMS]
PAIRS = [
    {"prompt": turns[:-1], "chosen": turns[-1:], "rejected": [says("assistant", "It is not.")]}
    for turns in (chat["messages"] for chat in CHATS)
]


def converted(name, records, *flags, model="model"):
    """`records` may be a file's name."""
    if isinstance(records, list):
        Path(f"{name}.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
        records = f"{name}.jsonl"
    Tool(Path.cwd(), model).run("convert", records, "--tokenizer", model, "--output", name, *flags)
    return tokenmill.open(name)


def make_text_model(folder, seed=0):
    """With large weights, so that the loss depends on every token."""
    hf.set_seed(seed)
    tokenizer = MODELS["byte_tokenizer"]()
    config = hf.LlamaConfig(**MODELS["text_settings"](tokenizer), initializer_range=0.3)
    hf.LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def first_loss(trainer):
    return trainer.train().training_loss


def labels_of(document):
    return np.where(document.mask, document.ids.astype(int), -100).tolist()


def rows():
    make_text_model("model")
    chat = converted("chat", CHATS, "--template", "auto", "--part-size", "2K")
    text = converted("text", [{"text": f"{a} and {b}"} for a, b in SUMS])
    files = set(Path().rglob("*"))

    train = chat.split(0.25, seed=1)[0]
    table = train.to_hf()
    wanted = [{"input_ids": d.ids.tolist(), "labels": labels_of(d)} for d in train.documents()]
    assert isinstance(table, datasets.Dataset)
    assert table.column_names == ["input_ids", "labels"]
    assert list(table) == wanted == list(pickle.loads(pickle.dumps(table)))
    assert table[-1] == wanted[-1]
    assert table["labels"][3:5] == table[3:5]["labels"] == [row["labels"] for row in wanted[3:5]]
    assert list(table.select([5, 2, 5])) == [wanted[5], wanted[2], wanted[5]]
    assert sorted(map(str, table.shuffle(0))) == sorted(map(str, wanted))
    short = [row for row in wanted if len(row["labels"]) < 50]
    assert list(table.filter(lambda row: len(row["labels"]) < 50)) == short != []
    cut = table.map(lambda row: {"labels": row["labels"][-3:], "extra": 1})
    assert cut[1] == wanted[1] | {"labels": wanted[1]["labels"][-3:], "extra": 1}
    assert table.rename_column("labels", "y").select_columns("y")[0] == {"y": wanted[0]["labels"]}
    assert len(chat.split(0)[1].to_hf()) == 0
    # TRL names its cache of reference log probabilities by the fingerprint.
    views = [chat, train, chat.split(0.25, seed=2)[0], text]
    assert len({view.to_hf()._fingerprint for view in views}) == len(views)

    for method in ("fork", "spawn"):
        options = {"num_workers": 1, "multiprocessing_context": method}
        loader = DataLoader(table, 8, collate_fn=list, **options)
        assert [row for batch in loader for row in batch] == wanted

    assert text.to_hf()[0] == dict.fromkeys(["input_ids", "labels"], text[0].tolist())
    assert text.windows(9).shuffled().to_hf()[2]["labels"] == text.windows(9).shuffled()[2].tolist()
    mixed = tokenmill.mix([tokenmill.pack(chat, 200), text.windows(9), chat.documents()], [1, 1, 1])
    collator = tokenmill.Collator(text, packing="flash")
    assert_close(collator(list(mixed.to_hf())), collator(list(mixed)))
    with pytest.raises(TypeError, match="without their loss masks"):
        chat.windows(8).to_hf()
    with pytest.raises(TypeError, match="takes pairs, or ids"):
        tokenmill.join(text, text).to_hf()

    # Ten million rows, whose ids and labels would take gigabytes.
    tracemalloc.start()
    large = tokenmill.mix([chat.documents()], [1], size=10**7).to_hf()
    assert large.remove_columns("labels")[10**7 - 1]["input_ids"]
    assert tracemalloc.get_traced_memory()[1] + pa.total_allocated_bytes() < 5 * 10**7
    assert table.cache_files == []
    assert set(Path().rglob("*")) == files  # HF_HOME and TMPDIR are in this folder too.


def supervised():
    from trl import SFTConfig, SFTTrainer

    def loss(table, **settings):
        config = SFTConfig("out", **{"per_device_train_batch_size": 8} | ONE_STEP | settings)
        return first_loss(SFTTrainer("model", config, train_dataset=table))

    def ours(view, **settings):
        return loss(view.to_hf(), dataset_kwargs={"skip_prepare_dataset": True}, **settings)

    theirs = datasets.Dataset.from_list(CHATS)
    whole = converted("whole", CHATS, "--template", "auto", "--train-on-prompt")
    on_all = loss(theirs)
    assert ours(whole) == pytest.approx(on_all, rel=1e-6)

    Path("model/chat_template.jinja").write_text(TAGGED)
    answers = converted("answers", CHATS, "--template", "auto")
    on_answers = loss(theirs, assistant_only_loss=True)
    assert on_answers != pytest.approx(on_all, rel=1e-3)
    assert ours(answers, dataloader_num_workers=1) == pytest.approx(on_answers, rel=1e-6)

    few, batch = answers.split(0.1)[1], {"per_device_train_batch_size": 64}
    assert ours(tokenmill.pack(few, 200), **batch) == pytest.approx(ours(few, **batch), rel=1e-5)
    with pytest.raises(ValueError, match="skip_prepare_dataset"):
        loss(answers.to_hf())

    tokenmill.export(answers, to="parquet", pack=256, output="rows")
    rows = datasets.load_dataset("rows", split="train")
    assert len(rows) < len(answers) / 2
    packed = {"dataset_kwargs": {"skip_prepare_dataset": True}, "padding_free": True}
    on_rows = loss(rows, **packed, **batch, max_length=None, use_cache=False)
    assert on_rows == pytest.approx(ours(answers, **batch), rel=1e-5)


def preferences():
    import trl

    from tokenmill.trl import DPOTrainer

    def loss(trainer, table, **settings):
        """Against another model, since against itself every first loss is log 2."""
        config = trl.DPOConfig("out", per_device_train_batch_size=8, **ONE_STEP, **settings)
        reference = hf.AutoModelForCausalLM.from_pretrained("reference")
        return first_loss(trainer("model", reference, config, train_dataset=table))

    make_text_model("reference", seed=1)
    table = converted("pairs", PAIRS, "--template", "auto").to_hf()
    theirs = datasets.Dataset.from_list(PAIRS)
    wanted = loss(trl.DPOTrainer, theirs)
    assert abs(wanted - np.log(2)) > 0.01
    assert loss(DPOTrainer, table) == pytest.approx(wanted, rel=1e-6)
    assert loss(DPOTrainer, theirs) == pytest.approx(wanted, rel=1e-6)
    assert loss(DPOTrainer, table, precompute_ref_log_probs=True) == pytest.approx(wanted, rel=1e-4)
    with pytest.warns(UserWarning, match="TRL truncates at max_length=30"):
        truncated = loss(DPOTrainer, table, max_length=30)
    assert truncated == pytest.approx(loss(trl.DPOTrainer, theirs, max_length=30), rel=1e-6)
    with pytest.raises(ValueError, match="has no pairs"):
        loss(DPOTrainer, tokenmill.open("pairs").documents().to_hf())


def losses():
    os.environ["TOKENMILL"] = str(PROGRAM)
    make_text_model("model")
    preferences()
    supervised()


def packing():
    """Under each model's default settings, packed documents get the loss that they get apart."""
    make_text_model("model")
    dataset = converted("chat", CHATS, "--template", "auto")
    packed = tokenmill.pack(dataset, 256)
    some = [packed[0], packed[-1]]
    documents = [document for row in some for document in row.documents]
    assert len(documents) > len(some)
    sizes = MODELS["text_settings"](MODELS["byte_tokenizer"]()) | {"initializer_range": 0.3}
    configs = [
        hf.LlamaConfig(**sizes),
        hf.Qwen3Config(**sizes, head_dim=16, attn_implementation="eager"),
        hf.Gemma3TextConfig(**sizes, head_dim=16, sliding_window=24),
        hf.GPT2Config(vocab_size=300, n_embd=32, n_layer=1, n_head=2, initializer_range=0.3),
    ]
    for config in configs:
        model = hf.AutoModelForCausalLM.from_config(config).eval()

        def loss(items, model=model, **options):
            return model(**tokenmill.Collator(dataset, **options)(items)).loss.item()

        apart = loss(documents)
        with pytest.warns(UserWarning, match="attend to each other"):
            assert loss(some) != pytest.approx(apart, rel=1e-4)
        for way in ("sdpa", "flash"):
            assert loss(some, packing=way) == pytest.approx(apart, rel=1e-5), (config, way)

    settings = hf.TrainingArguments("out", per_device_train_batch_size=64, **ONE_STEP)
    collator = tokenmill.Collator(dataset, packing="sdpa")
    together, apart = (
        first_loss(
            hf.Trainer(hf.AutoModelForCausalLM.from_pretrained("model"), settings, collator, v)
        )
        for v in (packed, dataset.documents())
    )
    assert together == pytest.approx(apart, rel=1e-5)


def noise(generator, width, height, rotated=False):
    """A JPEG file's bytes."""
    pixels = np.frombuffer(generator.randbytes(8 * 8 * 3), np.uint8).reshape(8, 8, 3)
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6 if rotated else 1
    Image.fromarray(pixels).resize((width, height)).save(file, "JPEG", exif=exif)
    return file.getvalue()


def about(files, kind="image"):
    question = says("user", f"<{kind}>" * len(files) + "What?")
    return {"messages": [question, says("assistant", "Noise.")], f"{kind}s": files}


def processed(processor, groups, **options):
    """The processor's own batch, for conversations about these groups of image files."""
    texts = []
    for files in groups:
        parts = [*[{"type": "image"}] * len(files), {"type": "text", "text": "What?"}]
        turns = [says("user", parts), says("assistant", "Noise.")]
        texts.append(processor.apply_chat_template(turns))
    images = [list(map(hf.image_utils.load_image, files)) for files in groups if files]
    return dict(processor(images, texts, padding=True, return_tensors="pt", **options))


def images_of_many_sizes(model, processor):
    generator = random.Random(0)
    files = [f"{number}.jpg" for number in range(100)]
    for number, file in enumerate(files):
        sides = generator.randint(10, 500), generator.randint(10, 500)
        Path(file).write_bytes(noise(generator, *sides, rotated=number % 3 == 0))
    groups = [files[:2], [], *([file] for file in files[2:])]
    records = list(map(about, groups))
    pad = {"pad_id": processor.tokenizer.pad_token_id}
    optimizer = torch.optim.SGD(model.parameters(), 0.01)

    limited = {"size": {"shortest_edge": 3136, "longest_edge": 50_000}}
    for name, flags, options in [
        ("own", [], {}),
        ("limited", ["--image-max-pixels", 50_000], limited),
    ]:
        dataset = converted(name, records, "--template", "auto", *flags)
        batch = tokenmill.Collator(dataset, processor=processor, **pad)(list(dataset.documents()))
        labels = batch.pop("labels")
        assert_close(batch, processed(processor, groups, **options), rtol=0, atol=0)
    model(**batch, labels=labels).loss.backward()
    assert model.model.visual.patch_embed.proj.weight.grad.abs().sum() > 0
    optimizer.step()

    # LLaMA-Factory's grids, which the processor does not reach by itself.
    built_in = converted("lf", records, "--template", "qwen2_vl", "--image-max-pixels", 20_000)
    documents = list(built_in.documents())
    batch = tokenmill.Collator(built_in, processor=processor)(documents)
    assert batch["image_grid_thw"].tolist() == [list(m.grid) for d in documents for m in d.media]
    assert model(**batch).loss.isfinite()
    return dataset


def packed_images(model, processor, dataset):
    rows = list(tokenmill.pack(dataset, 400))[:2]
    documents = [document for row in rows for document in row.documents]
    assert max(len(document.media) for document in documents) == 2
    apart = model(**tokenmill.Collator(dataset, processor=processor)(documents)).logits
    apart = torch.cat([apart[n, : len(d.ids)] for n, d in enumerate(documents)])
    batch = tokenmill.Collator(dataset, processor=processor, packing="sdpa")(rows)
    logits = model(**batch).logits
    together = torch.cat([logits[n, : len(row.ids)] for n, row in enumerate(rows)])
    assert_close(together, apart, rtol=1e-4, atol=1e-4)


def images_inside_the_data(processor):
    generator = random.Random(1)
    images = [noise(generator, 60 + 30 * number, 90) for number in range(3)]
    for number, image in enumerate(images):
        Path(f"inside-{number}.jpg").write_bytes(image)
    wanted = processed(processor, [[f"inside-{number}.jpg"] for number in range(3)])
    cells = [about([{"bytes": image, "path": None}]) for image in images]
    pq.write_table(pa.Table.from_pylist(cells), "inside.parquet")
    urls = [about([f"data:image/jpeg;base64,{base64.b64encode(i).decode()}"]) for i in images]
    for name, records in [("parquet", "inside.parquet"), ("urls", urls)]:
        dataset = converted(name, records, "--template", "auto")
        batch = tokenmill.Collator(dataset, processor=processor)(list(dataset.documents()))
        assert_close(batch["pixel_values"], wanted["pixel_values"], rtol=0, atol=0)


def other_processors():
    """Each gets its own keys, and the values that it gives itself."""

    def parts(placeholder, **tokens):
        tokenizer = hf.PreTrainedTokenizerFast(
            tokenizer_object=MODELS["byte_tokenizer"]().backend_tokenizer,
            eos_token="<|im_end|>",
            pad_token="<|im_end|>",
            extra_special_tokens=tokens,
        )
        qwen = "<|vision_start|><|{{ part.type }}_pad|><|vision_end|>"
        template = MODELS["CHAT_TEMPLATE"].replace(qwen, placeholder or qwen)
        return {"tokenizer": tokenizer, "chat_template": template}

    square = {"height": 56, "width": 56}
    marks = {"boi_token": "<start_of_image>", "eoi_token": "<end_of_image>"}
    processors = {
        "llava": hf.LlavaProcessor(
            hf.CLIPImageProcessor(size={"shortest_edge": 56}, crop_size=square),
            patch_size=14,
            **parts("<image>", image_token="<image>"),
        ),
        "gemma3": hf.Gemma3Processor(
            hf.Gemma3ImageProcessor(size=square),
            image_seq_length=4,
            **parts("<start_of_image>", image_token="<image_soft_token>", **marks),
        ),
        "qwen3_vl": hf.Qwen3VLProcessor(
            hf.Qwen2VLImageProcessor(patch_size=16),
            video_processor=hf.Qwen3VLVideoProcessor(),
            **parts(None),
        ),
    }
    groups = [["0.jpg", "1.jpg"], ["2.jpg"]]
    for name, processor in processors.items():
        processor.save_pretrained(f"{name}-model")
        records = list(map(about, groups))
        dataset = converted(name, records, "--template", "auto", model=f"{name}-model")
        batch = tokenmill.Collator(dataset, processor=processor)(list(dataset.documents()))
        del batch["labels"]
        assert_close(batch, processed(processor, groups), rtol=0, atol=0)
    with pytest.raises(ValueError, match="another kind of model than LlavaProcessor"):
        tokenmill.Collator(dataset, processor=processors["llava"])


def videos(model, processor):
    write_video(Path("clip.mp4"), (160, 120), frames=15, rate=5)
    records = [about(["clip.mp4"], "video"), about([["2.jpg"] * 3], "video"), about(["3.jpg"])]
    dataset = converted("videos", records, "--template", "qwen2_vl")
    batch = tokenmill.Collator(dataset, processor=processor)(list(dataset.documents()))
    grids = [list(dataset.document(number).media[0].grid) for number in range(2)]
    assert batch["video_grid_thw"].tolist() == grids
    assert batch["second_per_grid_ts"].tolist() == [1, 1]
    assert model(**batch).loss.isfinite()
    with pytest.raises(ValueError, match="videos cannot be packed"):
        collator = tokenmill.Collator(dataset, processor=processor, packing="sdpa")
        collator([tokenmill.pack(dataset, 4096)[0]])


def images_in_trainers(processor, dataset):
    """Whichever columns a trainer drops, the pixels arrive."""
    import trl

    from tokenmill.trl import DPOTrainer

    def load():
        return hf.AutoModelForImageTextToText.from_pretrained("model")

    few = dataset.split(0.04)[1]
    collator = tokenmill.Collator(dataset, processor=processor)
    wanted = pytest.approx(load()(**collator(list(few.documents()))).loss.item(), rel=1e-5)
    settings = hf.TrainingArguments("out", **ONE_STEP)
    assert first_loss(hf.Trainer(load(), settings, collator, few.to_hf())) == wanted
    config = trl.SFTConfig("out", **ONE_STEP)
    assert first_loss(trl.SFTTrainer("model", config, collator, few.to_hf())) == wanted
    with pytest.raises(KeyError):  # TRL's own collator must not train without the pixels.
        first_loss(trl.SFTTrainer("model", config, train_dataset=few.to_hf()))

    sides = {"chosen": [says("assistant", "Noise.")], "rejected": [says("assistant", "A cat.")]}
    files = ["4.jpg", "5.jpg"]
    records = [{"prompt": [says("user", "<image>What?")], "images": [f], **sides} for f in files]
    pairs = converted("pairs", records, "--template", "auto")
    theirs = datasets.Dataset.from_list(
        [record | {"prompt": [says("user", "What?")]} for record in records]
    ).cast_column("images", datasets.List(datasets.Image()))
    reference = load()
    reference.model.visual.patch_embed.proj.weight.data.neg_()
    reference.save_pretrained("reference")

    def loss(trainer, table, collator=None):
        reference = hf.AutoModelForImageTextToText.from_pretrained("reference")
        config = trl.DPOConfig("out", beta=10, **ONE_STEP)
        return first_loss(trainer("model", reference, config, collator, table))

    wanted = loss(trl.DPOTrainer, theirs)
    assert abs(wanted - np.log(2)) > 0.01
    ours = loss(DPOTrainer, pairs.to_hf(), tokenmill.Collator(pairs, processor=processor))
    assert ours == pytest.approx(wanted, rel=1e-3)


def vision():
    hf.set_seed(0)
    MODELS["write_vision_model"]("model")
    processor = hf.AutoProcessor.from_pretrained("model")
    model = hf.AutoModelForImageTextToText.from_pretrained("model")
    warnings.filterwarnings("error", "the dataset has images")
    dataset = images_of_many_sizes(model, processor)
    packed_images(model, processor, dataset)
    images_inside_the_data(processor)
    other_processors()
    videos(model, processor)
    images_in_trainers(processor, dataset)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
