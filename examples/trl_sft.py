"""Supervised fine-tuning with TRL, on packed conversations: trl_sft.py DATASET OUTPUT MODEL

The settings suit the tiny model of make_model.py. A real model needs a far lower learning rate.
"""

import sys

import torch
from trl import SFTConfig, SFTTrainer

import tokenmill

if __name__ == "__main__":  # Spawned DataLoader workers import this file.
    folder, output, model = sys.argv[1:]
    train, validation = tokenmill.open(folder).split(validation_share=0.05, seed=0)
    config = SFTConfig(
        output,
        dataset_kwargs={"skip_prepare_dataset": True},  # The rows are ready.
        max_steps=30,
        learning_rate=3e-3,
        per_device_train_batch_size=2,
        bf16=torch.cuda.is_available(),
        save_strategy="no",
    )
    trainer = SFTTrainer(
        model,
        config,
        train_dataset=tokenmill.pack(train, 256).to_hf(),
        eval_dataset=validation.to_hf(),
    )
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    trainer.save_model()
    print(f"validation loss {before:.3f} before, {trainer.evaluate()['eval_loss']:.3f} after")
