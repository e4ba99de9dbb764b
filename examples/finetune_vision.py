"""Fine-tunes a vision model with the Hugging Face Trainer: finetune_vision.py DATASET OUTPUT MODEL

The settings suit the tiny model of make_model.py. A real model needs a far lower learning rate.
"""

import sys

from transformers import AutoModelForImageTextToText, AutoProcessor, Trainer, TrainingArguments

import tokenmill

if __name__ == "__main__":  # Spawned DataLoader workers import this file.
    folder, output, model = sys.argv[1:]
    dataset = tokenmill.open(folder)
    train, validation = dataset.documents().split(validation_share=0.1, seed=0)
    processor = AutoProcessor.from_pretrained(model)
    settings = {"num_train_epochs": 1, "learning_rate": 3e-3, "per_device_train_batch_size": 3}
    trainer = Trainer(
        AutoModelForImageTextToText.from_pretrained(model, dtype="float32"),
        TrainingArguments(output, save_strategy="no", dataloader_num_workers=2, **settings),
        data_collator=tokenmill.Collator(dataset, processor=processor),
        train_dataset=train,
        eval_dataset=validation,
        processing_class=processor,
    )
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    trainer.save_model()
    print(f"validation loss {before:.3f} before, {trainer.evaluate()['eval_loss']:.3f} after")
