"""The lines of LLaMA-Factory's YAML that must agree with an export."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

from .._dataset import Dataset
from .output import ExportError

_STAGES = {"text": "pt", "chat": "sft", "preference": "dpo"}
# The built-in templates that LLaMA-Factory has under the same name.
_SHARED_TEMPLATES = {
    *("default", "alpaca", "vicuna", "chatml", "llama2", "llama3", "mistral", "gemma", "gemma3"),
    *("deepseek3", "qwen", "qwen3", "qwen3_nothink", "llava", "qwen2_vl"),
}
_MEDIA_LIMITS = {
    "image-max-pixels": "image_max_pixels",
    "image-min-pixels": "image_min_pixels",
    "video-max-pixels": "video_max_pixels",
    "video-min-pixels": "video_min_pixels",
    "video-max-frames": "video_maxlen",
    "video-fps": "video_fps",
}


def common_settings(datasets: Sequence[Dataset], output: Path, warn: Callable[[str], None]) -> str:
    """Of several datasets, the settings of the one with the highest --max-length."""
    first = datasets[0]
    for other in datasets:
        keys = ("tokenizer_xxh3", "tokenizer_settings_xxh3", "add-token", "template", "processor")
        unlike = [
            key for key in (*keys, *_MEDIA_LIMITS) if other.job.get(key) != first.job.get(key)
        ]
        if other.kind != first.kind or unlike:
            what = "kind" if other.kind != first.kind else unlike[0].partition("_")[0]
            raise ExportError(
                f"{other.folder} has another {what} than {first.folder}, and LLaMA-Factory takes "
                "one; convert them alike, or export them apart"
            )

    def cutoff(dataset: Dataset) -> float:
        given = dataset.job.get("max-length")
        return given if isinstance(given, int) else math.inf

    return _settings_for(max(datasets, key=cutoff), output, warn)


def _settings_for(dataset: Dataset, output: Path, warn: Callable[[str], None]) -> str:
    job = dataset.job
    lines = [
        f"stage: {_STAGES[dataset.kind]}" + ("  # or rm" if dataset.kind == "preference" else ""),
        f"tokenized_path: {_quoted(str(output))}",
        "dataset: tokenmill  # training demands a name, and does not look it up",
        f"template: {_template(dataset, warn)}",
    ]
    if isinstance(cutoff := job.get("max-length"), int):
        lines.append(f"cutoff_len: {cutoff}  # applied by tokenmill")
    else:
        made = "without --max-length" if cutoff else "by merging datasets of unlike --max-length"
        warn(
            f"{dataset.folder} was made {made}, and LLaMA-Factory applies no cutoff_len to a "
            "tokenized_path; if its longest samples do not fit, convert again with --max-length"
        )
    lines += _added_tokens(dataset, warn)
    if "media" in job.get("template", {}) and "jinja" not in job["template"]:
        for flag, key in _MEDIA_LIMITS.items():
            if flag not in job:
                raise ExportError(
                    f"{dataset.folder} is a merge of datasets with different --{flag}, and "
                    "LLaMA-Factory takes one value; convert them alike, or export them apart"
                )
            # YAML 1.1 reads 1e-05 as a string, and 1.0e-05 as a number.
            number = str(job[flag])
            lines.append(f"{key}: {number if '.' in number else number.replace('e', '.0e')}")
    return "".join(line + "\n" for line in lines)


def _added_tokens(dataset: Dataset, warn: Callable[[str], None]) -> list[str]:
    """Makes LLaMA-Factory add the tokens of --add-token, and grow the embeddings to match."""
    tokens = dataset.job.get("add-token", [])
    if not tokens:
        return []
    # LLaMA-Factory splits add_tokens at commas and strips each part.
    unwritable = [token for token in tokens if "," in token or token != token.strip()]
    if not unwritable:
        return [f"add_tokens: {_quoted(','.join(tokens))}", "resize_vocab: true"]
    warn(
        f"LLaMA-Factory's add_tokens cannot express the added token {_quoted(unwritable[0])}, so "
        f"the settings leave it out; copy the files in {dataset.folder / 'tokenizer'} into the "
        "model's folder instead"
    )
    return ["resize_vocab: true"]


def _template(dataset: Dataset, warn: Callable[[str], None]) -> str:
    """With the ids made, it decides how media are loaded, the EOS, and the saved chat template."""
    template = dataset.job.get("template")
    if template is None:
        return "empty"
    if "jinja" in template:
        if dataset._store.has_media:
            raise ExportError(
                f"{dataset.folder} has the image grids of the model's own processor, and "
                "LLaMA-Factory computes others; convert with a built-in template, such as qwen2_vl"
            )
        warn(
            "this dataset was made with a Jinja template, so the settings name the template empty; "
            "LLaMA-Factory trains on the same ids, but its own chat commands need one of its "
            "templates; for those, convert with a built-in template"
        )
        return "empty"
    if template.get("name") in _SHARED_TEMPLATES:
        return str(template["name"])
    stand_in = str(template.get("media", {}).get("processor", "empty"))
    warn(
        f"LLaMA-Factory does not have this dataset's template, so the settings name {stand_in}; "
        "it trains on the same ids, but to chat with the model, register your template there"
    )
    return stand_in


def _quoted(text: str) -> str:
    """As a YAML string, whatever it holds."""
    plain = (c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in text)
    return f'"{"".join(plain)}"'
