"""Model folders for the chat templates, as transformers loads them."""

import json
import shutil

from tokenizers import AddedToken, Tokenizer, decoders, models, normalizers

SPECIAL = [
    "<s>",
    "</s>",
    "<|im_start|>",
    "<|im_end|>",
    "<|start_header_id|>",
    "<|end_header_id|>",
    "<|eot_id|>",
    "<|eom_id|>",
    "<start_of_turn>",
    "<end_of_turn>",
    "<start_of_image>",
    "<end_of_image>",
    "<image_soft_token>",
    "<|vision_start|>",
    "<|vision_end|>",
    "<|image_pad|>",
    "<|video_pad|>",
    "<image>",
]
ORDINARY = ["<｜User｜>", "<｜Assistant｜>", "<think>", "</think>", "<tool_call>", "</tool_call>"]
MERGES = ["▁ t", "h e", "▁t he", "e r", "▁ a", "i n", "\n \n", "o n", "s t", ": ▁", "▁ ▁"]

# The tokenizer of each template's own models, among the real ones.
FAMILIES = {
    "llama2": ["default", "alpaca", "vicuna", "llava", "llama2"],
    "llama3": ["llama3"],
    "mistral": ["mistral"],
    "gemma3": ["gemma", "gemma3"],
    "qwen3": ["qwen", "qwen3", "qwen3_nothink", "qwen2_vl", "chatml"],
    "deepseek3": ["deepseek3"],
}
TEMPLATES = {template: family for family, some in FAMILIES.items() for template in some}

PROCESSORS = {
    "llava": {
        "preprocessor_config.json": {
            "processor_class": "LlavaProcessor",
            "image_processor_type": "CLIPImageProcessor",
            "crop_size": {"height": 336, "width": 336},
            "size": {"shortest_edge": 336},
        },
        "processor_config.json": {
            "processor_class": "LlavaProcessor",
            "patch_size": 14,
            "num_additional_image_tokens": 1,
            "vision_feature_select_strategy": "default",
        },
    },
    "qwen2_vl": {
        "preprocessor_config.json": {
            "processor_class": "Qwen2_5_VLProcessor",
            "image_processor_type": "Qwen2VLImageProcessor",
            "min_pixels": 3136,
            "max_pixels": 802816,
            "patch_size": 14,
            "temporal_patch_size": 2,
            "merge_size": 2,
        }
    },
    "gemma3": {
        "preprocessor_config.json": {
            "processor_class": "Gemma3Processor",
            "image_processor_type": "Gemma3ImageProcessor",
        }
    },
}
GEMMA_TOKENS = {
    "boi_token": "<start_of_image>",
    "eoi_token": "<end_of_image>",
    "image_token": "<image_soft_token>",
}


def small_tokenizer():
    """Of Llama 2's kind: each call puts a space first, so every boundary between calls shows."""
    merges = [tuple(merge.split(" ")) for merge in MERGES]
    pieces = [f"<0x{byte:02X}>" for byte in range(256)] + ["▁", "\n", *map(chr, range(33, 127))]
    pieces += ["".join(merge) for merge in merges]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    tokenizer = Tokenizer(models.BPE(vocabulary, merges, byte_fallback=True))
    steps = [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
    tokenizer.normalizer = normalizers.Sequence(steps)
    tokenizer.decoder = decoders.Sequence([decoders.Replace("▁", " "), decoders.ByteFallback()])
    tokenizer.add_special_tokens(SPECIAL)
    tokenizer.add_tokens([AddedToken(text, normalized=False) for text in ORDINARY])
    return tokenizer


def make_model(folder, template, real_data=None):
    """With the small tokenizer, unless there is real data."""
    folder.mkdir(parents=True, exist_ok=True)
    config = {"bos_token": "<s>", "eos_token": "</s>"}
    if real_data:
        source = real_data / "tokenizers" / TEMPLATES[template]
        shutil.copy(source / "tokenizer.json", folder)
        if (source / "tokenizer_config.json").exists():
            given = json.loads((source / "tokenizer_config.json").read_text())
            config = {key: given[key] for key in config}
    else:
        small_tokenizer().save(str(folder / "tokenizer.json"))
    # This class follows tokenizer.json. Those named after models put steps of their own in it.
    config["tokenizer_class"] = "PreTrainedTokenizerFast"
    if template == "llava":
        config["extra_special_tokens"] = {"image_token": "<image>"}
    if template == "gemma3":
        config["extra_special_tokens"] = GEMMA_TOKENS
    for name, content in {"tokenizer_config.json": config, **PROCESSORS.get(template, {})}.items():
        (folder / name).write_text(json.dumps(content))
    return folder
