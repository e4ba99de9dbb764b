"""Direct preference optimization with TRL: trl_dpo.py DATASET OUTPUT MODEL

The settings suit the tiny model of make_model.py. A real model needs a far lower learning rate.
"""

import sys

import torch
from trl import DPOConfig

import tokenmill
from tokenmill.trl import DPOTrainer

if __name__ == "__main__":  # Spawned DataLoader workers import this file.
    folder, output, model = sys.argv[1:]
    train, validation = tokenmill.open(folder).split(validation_share=0.05, seed=0)
    config = DPOConfig(
        output,
        max_length=None,  # convert's --max-length has been applied.
        max_steps=15,
        learning_rate=1e-3,
        per_device_train_batch_size=2,
        bf16=torch.cuda.is_available(),
        save_strategy="no",
    )
    trainer = DPOTrainer(
        model, args=config, train_dataset=train.to_hf(), eval_dataset=validation.to_hf()
    )
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    trainer.save_model()
    print(f"validation loss {before:.3f} before, {trainer.evaluate()['eval_loss']:.3f} after")
