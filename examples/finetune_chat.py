"""Trains a tiny model on conversations with the Trainer: finetune_chat.py DATASET OUTPUT

For a real one, take AutoModelForCausalLM.from_pretrained of the folder given as --tokenizer.
"""

import sys

from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments

import tokenmill

if __name__ == "__main__":  # Workers that are spawned import this file.
    dataset = tokenmill.open(sys.argv[1])
    train, validation = dataset.documents().split(validation_share=0.05, seed=0)
    longest = int(dataset.lengths().max())
    config = GPT2Config(vocab_size=dataset.vocab_size, n_positions=longest, n_embd=48, n_layer=2)
    trainer = Trainer(
        GPT2LMHeadModel(config),
        TrainingArguments(sys.argv[2], max_steps=40, learning_rate=3e-3, dataloader_num_workers=2),
        data_collator=tokenmill.Collator(dataset),
        train_dataset=train,
        eval_dataset=validation,
    )
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    print(f"validation loss {before:.3f} before, {trainer.evaluate()['eval_loss']:.3f} after")
