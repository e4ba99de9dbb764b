"""Fine-tunes with the Hugging Face Trainer: finetune_chat.py DATASET OUTPUT [MODEL]

MODEL is the model folder that was given to convert as --tokenizer. Without MODEL, a tiny model with
random weights is trained, which checks a dataset in seconds. OUTPUT gets the weights and the
tokenizer.
"""

import shutil
import sys

from transformers import (
    AutoModelForCausalLM,
    GPT2Config,
    GPT2LMHeadModel,
    Trainer,
    TrainingArguments,
    set_seed,
)

import tokenmill

if __name__ == "__main__":  # Spawned DataLoader workers import this file.
    set_seed(0)
    dataset = tokenmill.open(sys.argv[1])
    train, validation = dataset.documents().split(validation_share=0.05, seed=0)
    if len(sys.argv) > 3:
        model = AutoModelForCausalLM.from_pretrained(sys.argv[3], dtype="float32")
        if dataset.vocab_size > model.config.vocab_size:  # The template added tokens.
            model.resize_token_embeddings(dataset.vocab_size)
        settings = {"max_steps": 10, "learning_rate": 1e-4, "per_device_train_batch_size": 2}
    else:
        longest = int(dataset.lengths().max())
        sizes = {"n_positions": longest, "n_embd": 48, "n_layer": 2}
        model = GPT2LMHeadModel(GPT2Config(vocab_size=dataset.vocab_size, **sizes))
        settings = {"max_steps": 40, "learning_rate": 3e-3}
    trainer = Trainer(
        model,
        TrainingArguments(sys.argv[2], save_strategy="no", dataloader_num_workers=2, **settings),
        data_collator=tokenmill.Collator(dataset),
        train_dataset=train,
        eval_dataset=validation,
    )
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    shutil.copytree(f"{sys.argv[1]}/tokenizer", sys.argv[2], dirs_exist_ok=True)
    trainer.save_model()
    print(f"validation loss {before:.3f} before, {trainer.evaluate()['eval_loss']:.3f} after")
