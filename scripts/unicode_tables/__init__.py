"""Makes the tokenizer's Unicode tables; scripts/make-unicode-tables runs it."""
