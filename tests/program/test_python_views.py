"""Splits, shuffles, mixes, joins, packing, samplers and collators."""

import math
import pickle
import random
import tracemalloc
from collections import Counter
from itertools import islice

import numpy as np
import pytest
from harness import write_jsonl
from python_datasets import lists, made, permuted

import tokenmill


@pytest.fixture
def text(tmp_path_factory):
    return made("text", tmp_path_factory).dataset


@pytest.fixture
def chat(tmp_path_factory):
    return made("chat", tmp_path_factory).dataset


@pytest.fixture
def preference(tmp_path_factory):
    return made("preference", tmp_path_factory).dataset


def numbers(documents):
    return [document.number for document in documents]


def test_the_order_is_the_agreed_permutation():
    generator = random.Random(2)
    for size in [0, 1, 2, 255, 256, 257, 1024, 1025, 4200]:
        seed, epoch = generator.choice([0, 2**64 - 1, generator.getrandbits(64)]), size % 3
        sampler = tokenmill.Sampler(range(size), seed=seed)
        sampler.set_epoch(epoch)
        assert list(sampler) == permuted(size, seed, epoch + 1)
        assert sorted(sampler) == list(range(size))


def test_a_billion_items_take_constant_memory():
    tracemalloc.start()
    sampler = tokenmill.Sampler(range(10**9), rank=3, world_size=8)
    sampler.set_epoch(1, start=10**8)
    some = list(islice(sampler, 5000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 << 20
    assert len(sampler) == 25 * 10**6
    assert len(set(some)) == 5000
    assert all(400 < count < 600 for count in np.bincount(np.array(some) // 10**8))


def test_splits_and_shuffles(text):
    order, held_out = permuted(len(text), 7, 0), math.ceil(0.1 * len(text))
    for source in (text, text.documents()):
        train, validation = source.split(0.1, seed=7)
        for side, wanted in ((train, order[held_out:]), (validation, order[:held_out])):
            assert side.lengths().tolist() == [len(text[n]) for n in wanted]
            assert numbers(side.documents() if source is text else side) == wanted
    shuffled = text.split(0.1, seed=7)[0].shuffled(seed=5, epoch=2)
    wanted = [order[held_out + i] for i in permuted(len(shuffled), 5, 3)]
    assert lists(shuffled) == lists(text[n] for n in wanted)
    stream = np.concatenate(list(shuffled))
    assert shuffled.tokens == len(stream)
    starts = range(0, len(stream) - 89, 50)
    assert lists(shuffled.windows(90, 50)) == lists(stream[s : s + 90] for s in starts)
    assert list(text.split(0)[1].windows(4)) == []


def test_pairs_stay_together(preference):
    wanted = [[2 * k, 2 * k + 1] for k in permuted(150, 1, 0)[:15]]
    side = preference.split(0.1, seed=1)[1]
    assert list(map(numbers, side.pairs())) == wanted
    assert list(map(numbers, preference.pairs().split(0.1, seed=1)[1])) == wanted
    assert side.pairs().lengths().tolist() == [2 * max(len(d.ids) for d in p) for p in side.pairs()]
    sides = numbers(preference.documents().shuffled())
    assert sides[1::2] == [number + 1 for number in sides[::2]]
    with pytest.raises(ValueError, match=r"dataset.pairs\(\)"):
        tokenmill.Sampler(preference)


def test_a_mix_keeps_its_weights_and_repeats_last(text, chat):
    def drawn(epoch):
        views = [text.documents(), chat.documents()]
        mixed = tokenmill.mix(views, [1, 2], size=301, seed=4, epoch=epoch)
        items = list(pickle.loads(pickle.dumps(mixed)))
        assert mixed.lengths().tolist() == [len(d.ids) for d in items]
        assert 20 < sum(d.mask is None for d in items[:100]) < 47
        return [numbers(d for d in items if (d.mask is None) == side) for side in (True, False)]

    epochs = [drawn(epoch) for epoch in range(3)]
    assert [list(map(len, epoch)) for epoch in epochs] == [[100, 201]] * 3
    assert len({number for texts, _ in epochs for number in texts}) == 300
    assert Counter(Counter(epochs[0][1]).values()) == {1: 99, 2: 51}


def test_a_join_matches_records_where_each_side_dropped_others(tool, chat, preference):
    texts = [f"{'la ' * (n % 7)}{n}" for n in range(60)]
    for name, some in (("a", texts[:30]), ("b", texts[30:])):
        write_jsonl(tool.folder / f"{name}.jsonl", some)
    cut = ["--max-length", 12, "--overlong", "drop", "--part-size", 500]
    tool.convert("a.jsonl", "b.jsonl", *cut, "--output", "short")
    tool.convert(tool.folder / "b.jsonl", "./a.jsonl", "--output", "all")
    short, whole = (tokenmill.open(tool.folder / name) for name in ("short", "all"))
    most = whole.split(0.3)[0]
    joined = tokenmill.join(short, most)
    assert 10 < len(joined) < len(short) < len(whole)
    assert lists(a.ids for a, _ in joined) == [ids for ids in lists(short) if ids in lists(most)]
    assert lists(a.ids for a, _ in joined) == lists(b.ids for _, b in joined)
    assert joined.lengths().tolist() == [len(a.ids) for a, _ in joined]
    with pytest.raises(ValueError, match="no record in common"):
        tokenmill.join(*whole.split(0.5))
    with pytest.raises(ValueError, match="give it first"):
        tokenmill.join(whole, preference)
    with pytest.warns(UserWarning, match="different tokenizers"):
        tokenmill.mix([whole.documents(), chat.documents()], [1, 1])


@pytest.mark.parametrize("length", [200, 333, 1000])
def test_packing_is_best_fit(chat, length):
    rooms = []
    for size in sorted(chat.lengths().tolist(), reverse=True):
        room = min((room for room in rooms if room >= size), default=None)
        rooms.append((length if room is None else rooms.pop(rooms.index(room))) - size)
    rows = tokenmill.pack(chat, length)
    assert sorted(length - rows.lengths()) == sorted(rooms)
    assert sorted(n for row in rows for n in numbers(row.documents)) == list(range(len(chat)))
    for row in rows:
        assert row.ids.tolist() == [id for d in row.documents for id in d.ids]
        assert row.mask.tolist() == [bit for d in row.documents for bit in (0, *d.mask[1:])]
        assert row.position_ids.tolist() == [i for d in row.documents for i in range(len(d.ids))]


@pytest.mark.parametrize("budget", [None, 700])
@pytest.mark.parametrize("drop_last", [False, True])
def test_samplers_split_by_rank_and_resume(chat, budget, drop_last):
    def sampler(epoch, start=0, **options):
        made = (
            tokenmill.TokenBudgetSampler(chat, budget, **options)
            if budget
            else tokenmill.Sampler(chat, **options)
        )
        made.set_epoch(epoch, start)
        assert len(made) == len(list(made))
        return list(made)

    whole = sampler(1)
    assert sorted(np.hstack(whole)) == list(range(len(chat)))
    assert whole != sampler(2) != sampler(2, seed=1)
    assert len(whole) % 7
    dealt = whole[: len(whole) // 7 * 7] if drop_last else whole
    for rank in range(7):
        options = {"rank": rank, "world_size": 7, "drop_last": drop_last}
        for start in (0, 2, 1000):
            assert sampler(1, start, **options) == dealt[rank::7][start:]
    if budget:
        padded = [len(batch) * chat.lengths()[batch].max() for batch in whole]
        assert max(padded) <= budget
        assert chat.tokens > 0.9 * sum(padded) > 0.75 * budget * len(whole)
    else:
        assert sampler(1, shuffle=False) == list(range(len(chat)))


def padded(rows, filler, width=None):
    width = width or max(map(len, rows))
    return [[*row, *[filler] * width][:width] for row in rows]


def test_the_collator(text, chat, preference):
    def check(dataset, items, documents):
        batch = tokenmill.Collator(dataset, tensors="np")(items)
        labels = [
            d.ids if d.mask is None else np.where(d.mask, d.ids.astype(int), -100)
            for d in documents
        ]
        assert {name: array.tolist() for name, array in batch.items()} == {
            "input_ids": padded([d.ids for d in documents], dataset.eos_id),
            "attention_mask": padded([[1] * len(d.ids) for d in documents], 0),
            "labels": padded(labels, -100),
        }

    check(text, [text[0], text[1]], [text.document(0), text.document(1)])
    check(chat, *[list(islice(chat.documents(), 5))] * 2)
    check(
        preference, list(islice(preference.pairs(), 2)), [*map(preference.document, (0, 2, 1, 3))]
    )

    rows = [tokenmill.pack(text.split(0.02)[1], 200)[number] for number in (0, -1)]
    with pytest.warns(UserWarning, match="attend to each other"):
        batch = tokenmill.Collator(text, pad_id=9, tensors="np")(rows)
    assert batch.keys() == {"input_ids", "position_ids", "labels"}
    assert batch["input_ids"].tolist() == padded([row.ids for row in rows], 9)
    wanted = [np.where(row.position_ids, row.ids.astype(int), -100) for row in rows]
    assert batch["labels"].tolist() == padded(wanted, -100)


def test_deepspeed_chats_batches(chat, preference):
    options = {"max_seq_len": 100, "tensors": "np"}
    ids = list(islice(chat, 20))
    assert min(map(len, ids)) < 100 < max(map(len, ids))
    batch = tokenmill.DeepSpeedChatCollator(chat, 1, **options)([*map(chat.document, range(20))])
    assert batch["input_ids"].tolist() == padded(ids, chat.eos_id, 100)
    assert batch["labels"].tolist() == padded(ids, -100, 100)
    pairs = list(islice(preference.pairs(), 2))
    batch = tokenmill.DeepSpeedChatCollator(preference, 2, **options)(pairs)
    ids = [preference[number] for number in (0, 2, 1, 3)]
    assert {name: array.tolist() for name, array in batch.items()} == {
        "input_ids": padded(ids, preference.eos_id, 100),
        "attention_mask": padded([[1] * len(row) for row in ids], 0, 100),
    }
    with pytest.warns(UserWarning, match="convert with --max-length 1"):
        tokenmill.DeepSpeedChatCollator(preference, 2, max_seq_len=1, tensors="np")(pairs)


def test_mistakes_are_explained(text, chat, preference):
    mistakes = {
        "length must be at least 1": lambda: text.windows(0),
        "length must be a whole number": lambda: text.windows(2.5),
        "from 0 to 1, not 5": lambda: text.split(5),
        "seed must be at least 0": lambda: text.shuffled(-1),
        "has no pairs": chat.pairs,
        "give one each": lambda: tokenmill.mix([text], [1, 2]),
        "not negative": lambda: tokenmill.mix([text, text], [1, -1]),
        "view 1 is empty": lambda: tokenmill.mix([text, text.windows(10**9)], [1, 1]),
        "convert with --max-length 50": lambda: tokenmill.pack(chat, 50),
        "only documents can be packed": lambda: tokenmill.pack(preference, 500),
        "rank must be below": lambda: tokenmill.Sampler(text, rank=2, world_size=2),
        "max_tokens is 50": lambda: tokenmill.TokenBudgetSampler(text, 50),
        r"load from dataset.documents\(\)": lambda: tokenmill.Collator(chat)([chat[0]]),
        "deepspeed-chat-step2.ini": lambda: tokenmill.DeepSpeedChatCollator(chat, 2),
    }
    for message, mistake in mistakes.items():
        with pytest.raises((ValueError, TypeError), match=message):
            mistake()
