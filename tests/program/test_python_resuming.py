"""The samplers' states, alone and under the loaders that training uses."""

import json
import random

import numpy
import pytest
from python_package import TRL, run_python

import tokenmill

# One epoch on as many processes as torchrun starts. It stops after some steps, or resumes.
TRAIN = """
import json, sys, torch, tokenmill
from accelerate import Accelerator
from torchdata.stateful_dataloader import StatefulDataLoader

accelerator = Accelerator(cpu=True)
items, stop = list(range(200)), int(sys.argv[1])
seen = {}
for way in ("stateful 0", "stateful 2", "prepared 2"):
    kind, workers = way.split()
    own = {"rank": accelerator.process_index, "world_size": accelerator.num_processes}
    sampler = tokenmill.Sampler(items, seed=1, **(own if kind == "stateful" else {}))
    make = StatefulDataLoader if kind == "stateful" else torch.utils.data.DataLoader
    loader = make(items, 4, sampler=sampler, num_workers=int(workers), drop_last=True)
    saved = loader if kind == "stateful" else sampler
    if not stop:
        saved.load_state_dict(torch.load(f"{way}.pt"))
    if kind == "prepared":
        loader = accelerator.prepare(loader)
        loader.set_epoch(3)
    else:
        sampler.set_epoch(3)
    seen[way] = []
    for step, batch in enumerate(loader, 1):
        seen[way] += accelerator.gather(batch).tolist()
        if step == stop:
            counted = {"consumed": step * loader.total_batch_size} if kind == "prepared" else {}
            accelerator.save(saved.state_dict(**counted), f"{way}.pt")
            break
if accelerator.is_main_process:
    print(json.dumps(seen))
"""

ACROSS_EPOCHS = """
import tokenmill
from torchdata.stateful_dataloader import StatefulDataLoader

def start(workers):
    sampler = tokenmill.Sampler(range(10))
    return sampler, StatefulDataLoader(range(10), 2, sampler=sampler, num_workers=workers)

def run(sampler, loader, epochs):
    for epoch in epochs:
        sampler.set_epoch(epoch)
        for batch in loader:
            yield batch.tolist(), (epoch, loader.state_dict())
        yield None, (epoch + 1, loader.state_dict())

for workers in (0, 1):
    whole = list(run(*start(workers), range(3)))
    for at in (1, 4, 5, 8):
        epoch, state = whole[at][1]
        sampler, loader = start(workers)
        loader.load_state_dict(state)
        rest = [batch for batch, _ in run(sampler, loader, range(epoch, 3))]
        assert rest == [batch for batch, _ in whole[at + 1 :]], (workers, at, rest)
"""


class Lengths(list):
    def lengths(self):
        return numpy.array(self)


@pytest.mark.parametrize("kind", ["items", "batches"])
@pytest.mark.parametrize("seed", range(10))
def test_any_change_of_ranks_repeats_and_loses_nothing(kind, seed):
    generator = random.Random(seed)
    view = Lengths(generator.choices(range(1, 50), k=generator.randrange(300, 600)))

    def samplers(ranks):
        budget = (100,) if kind == "batches" else ()
        make = tokenmill.TokenBudgetSampler if budget else tokenmill.Sampler
        return [make(view, *budget, seed=seed, rank=r, world_size=ranks) for r in range(ranks)]

    [first] = samplers(1)
    first.set_epoch(2)
    state, seen = first.state_dict(), []
    for steps in (3, 0, 5, 1, None):
        states = []
        for sampler in samplers(generator.randint(1, 7)):
            sampler.load_state_dict(json.loads(json.dumps(state)))
            sampler.set_epoch(sampler.epoch)
            expected, stream = len(sampler), iter(sampler)
            given = list(stream) if steps is None else [next(stream) for _ in range(steps)]
            assert steps is not None or len(given) == expected
            seen += given
            states.append(sampler.state_dict())
        assert steps is None or all(each == states[0] for each in states)
        state = states[0]
    assert sorted(seen) == sorted(first)


def test_a_loaded_position_holds_for_one_pass():
    old, new = (tokenmill.Sampler(range(9), rank=1, world_size=2, drop_last=True) for _ in "ab")
    whole = list(old)
    new.load_state_dict(old.state_dict(consumed=1))
    assert (list(new), list(new)) == (whole[1:], whole)
    new.load_state_dict(old.state_dict())
    assert (list(new), list(new)) == ([], whole)


def test_a_state_is_not_dropped_in_silence():
    sampler = tokenmill.Sampler(range(9))
    sampler.set_epoch(3)
    with pytest.raises(ValueError, match="only rank and world_size may change"):
        tokenmill.Sampler(range(9), seed=1).load_state_dict(sampler.state_dict())
    sampler.load_state_dict(sampler.state_dict())
    with pytest.warns(UserWarning, match="discards the position"):
        sampler.set_epoch(0)


@pytest.mark.trainers
def test_two_processes_stop_and_three_resume(tmp_path):
    (tmp_path / "train.py").write_text(TRAIN)

    def train(processes, stop):
        launch = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
        words = [*launch, f"--nproc-per-node={processes}", "train.py", stop]
        return json.loads(run_python(*words, python=TRL, cwd=tmp_path).stdout.splitlines()[-1])

    before, after = train(2, 7), train(3, 0)
    for way in before:
        assert len(before[way]) == 56
        assert sorted(before[way] + after[way]) == list(range(200)), way


@pytest.mark.trainers
def test_a_stateful_loader_resumes_at_the_end_of_an_epoch():
    run_python("-c", ACROSS_EPOCHS, python=TRL)
