"""Writes a tiny model with random weights, for the guides: make_model.py text|vision FOLDER

The folder is laid out like a model from the Hugging Face Hub, with a tokenizer and a chat template.
`text` is a Llama, and `vision` is a Qwen2.5-VL. Each trains in seconds on a CPU.
"""

import sys
from typing import Any

import transformers as hf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

VISION_TOKENS = {
    "vision_start_token_id": "<|vision_start|>",
    "vision_end_token_id": "<|vision_end|>",
    "image_token_id": "<|image_pad|>",
    "video_token_id": "<|video_pad|>",
}
CHAT_TEMPLATE = """\
{% for message in messages %}
<|im_start|>{{ message.role }}
{% if message.content is string %}{{ message.content }}{% else %}
{% for part in message.content %}
{% if part.type == "text" %}{{ part.text }}{% else %}
<|vision_start|><|{{ part.type }}_pad|><|vision_end|>{% endif %}
{% endfor %}
{% endif %}
<|im_end|>
{% endfor %}
{% if add_generation_prompt %}
<|im_start|>assistant
{% endif %}
"""


def byte_tokenizer() -> Any:
    """One token for each byte."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({byte: id for id, byte in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    markers = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", *VISION_TOKENS.values()]
    tokenizer.add_special_tokens(markers)
    return hf.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        eos_token="<|im_end|>",
        pad_token="<|endoftext|>",
        chat_template=CHAT_TEMPLATE,
    )


def text_settings(tokenizer: Any) -> dict[str, Any]:
    return {
        "vocab_size": len(tokenizer),
        "bos_token_id": None,
        "eos_token_id": tokenizer.eos_token_id,
        "hidden_size": 64,
        "intermediate_size": 128,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 4,
    }


def write_text_model(folder: str) -> None:
    tokenizer = byte_tokenizer()
    hf.LlamaForCausalLM(hf.LlamaConfig(**text_settings(tokenizer))).save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def write_vision_model(folder: str) -> None:
    tokenizer = byte_tokenizer()
    rope = {"rope_type": "default", "mrope_section": [2, 3, 3], "rope_theta": 10000.0}
    vision = {"depth": 1, "hidden_size": 32, "intermediate_size": 32, "num_heads": 2}
    config = hf.Qwen2_5_VLConfig(
        text_config=text_settings(tokenizer) | {"rope_parameters": rope},
        vision_config=vision | {"out_hidden_size": 64, "fullatt_block_indexes": [0]},
        **{name: tokenizer.convert_tokens_to_ids(token) for name, token in VISION_TOKENS.items()},
    )
    hf.Qwen2_5_VLForConditionalGeneration(config).save_pretrained(folder)
    parts = hf.Qwen2VLImageProcessor(), tokenizer, hf.Qwen2VLVideoProcessor()
    hf.Qwen2_5_VLProcessor(*parts, chat_template=CHAT_TEMPLATE).save_pretrained(folder)


if __name__ == "__main__":
    writers = {"text": write_text_model, "vision": write_vision_model}
    if len(sys.argv) != 3 or sys.argv[1] not in writers:
        sys.exit(__doc__)
    hf.set_seed(0)
    writers[sys.argv[1]](sys.argv[2])
    print(f"wrote {sys.argv[2]}")
