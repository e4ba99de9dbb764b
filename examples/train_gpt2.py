"""Trains a tiny GPT-2 on a text dataset, and prints each step's loss: train_gpt2.py DATASET"""

import sys
from itertools import islice

import torch
from torch.utils.data import DataLoader
from transformers import GPT2Config, GPT2LMHeadModel

import tokenmill

if __name__ == "__main__":  # Spawned DataLoader workers import this file.
    torch.manual_seed(0)
    dataset = tokenmill.open(sys.argv[1])
    windows = dataset.windows(64).shuffled(seed=0)
    loader = DataLoader(windows, 4, num_workers=2, collate_fn=tokenmill.Collator(dataset))
    ids = {"bos_token_id": dataset.bos_id, "eos_token_id": dataset.eos_id}
    model = GPT2LMHeadModel(GPT2Config(vocab_size=dataset.vocab_size, n_embd=48, n_layer=2, **ids))
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
    for step, batch in enumerate(islice(loader, 40)):
        (loss := model(**batch).loss).backward()
        optimizer.step()
        optimizer.zero_grad()
        print(f"step {step} loss {loss.item():.3f}")
