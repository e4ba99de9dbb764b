"""Trains on DeepSpeed-Chat's batches, without DeepSpeed: deepspeed_chat.py 1|2 DATASET MODEL

Step 1 is supervised fine-tuning, and step 2 trains a reward model. This checks a dataset on a CPU.
The settings suit the tiny model of make_model.py.
"""

import sys
from typing import Any, Literal

import torch
from torch.utils.data import DataLoader
from transformers import AutoModelForCausalLM, AutoModelForTokenClassification, set_seed

import tokenmill


def reward_loss(model: Any, batch: dict[str, Any]) -> Any:
    """The score at the last token should be higher on the chosen side."""
    last = batch["attention_mask"].sum(1) - 1
    chosen, rejected = model(**batch).logits[torch.arange(len(last)), last].chunk(2)
    return -torch.nn.functional.logsigmoid(chosen - rejected).mean()


def run(step: Literal[1, 2], folder: str, model_folder: str) -> None:
    dataset = tokenmill.open(folder)
    items: tokenmill.View[Any] = dataset.documents() if step == 1 else dataset.pairs()
    train, validation = items.split(validation_share=0.05, seed=0)
    collator = tokenmill.DeepSpeedChatCollator(dataset, step, max_seq_len=160)
    if step == 1:
        model = AutoModelForCausalLM.from_pretrained(model_folder)
    else:
        model = AutoModelForTokenClassification.from_pretrained(model_folder, num_labels=1)

    def loss_of(batch: dict[str, Any]) -> Any:
        return model(**batch).loss if step == 1 else reward_loss(model, batch)

    held_out = collator(list(validation))
    before = loss_of(held_out).item()
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
    for batch in DataLoader(train, batch_size=4, collate_fn=collator):
        loss_of(batch).backward()
        optimizer.step()
        optimizer.zero_grad()
    print(f"validation loss {before:.3f} before, {loss_of(held_out).item():.3f} after")


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in ("1", "2"):
        sys.exit(__doc__)
    set_seed(0)
    run(1 if sys.argv[1] == "1" else 2, sys.argv[2], sys.argv[3])
