"""Writes the folder that LLaMA-Factory's tokenized_path loads: a saved Hugging Face Dataset."""

import hashlib
import json
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from .._dataset import open as open_dataset
from .output import INFO, ROWS, SETTINGS, STATE, ExportError, claimed, durable
from .selection import Selection
from .settings import settings_for


def export(
    folder: Path,
    output: Path,
    selection: Selection,
    media_dir: Path | None,
    overwrite: bool,
    say: Callable[[str], None],
) -> str:
    """Returns the lines of YAML that go with it."""
    if not find_spec("pyarrow"):
        raise ExportError("this export needs pyarrow; run: pip install pyarrow xxhash")
    from .rows import RowWriter

    warnings: list[str] = []
    verify = find_spec("xxhash") is not None
    if not verify:
        warnings.append("the shards' checksums are not checked; for that, run: pip install xxhash")
    dataset = open_dataset(folder, media_dir=media_dir, verify=verify)
    units = len(dataset) // dataset._group
    unit = "pairs" if dataset.kind == "preference" else "documents"
    rows = len(selection.places(units))
    if not rows:
        raise ExportError(
            f"the {selection.split} side gets none of the {units:,} {unit} of {folder}; "
            "change --validation-share"
        )
    if selection.split is not None and _has_pieces(folder):
        warnings.append(
            "long records were stored as several documents, so pieces of one record can be on both "
            "sides of the split; to avoid that, convert the validation files on their own"
        )
    output = output.absolute()
    settings = settings_for(dataset, output, warnings.append)
    writer = RowWriter(dataset)
    identity = repr((dataset.digest, selection, dataset.folder, dataset._media_dir))
    state: dict[str, object] = {
        "_data_files": [{"filename": ROWS}],
        "_fingerprint": hashlib.sha256(identity.encode()).hexdigest()[:16],
        "_format_columns": None,
        "_format_kwargs": {},
        "_format_type": None,
        "_output_all_columns": False,
        "_split": None,
    }
    # With no features stated, every version of the library takes them from the Arrow schema.
    info = {"description": f"Exported from the tokenmill dataset with digest {dataset.digest}"}

    with claimed(output, overwrite):
        for warning in warnings:
            say(f"warning: {warning}")
        with durable(output / ROWS) as file:
            tokens = writer.write(selection.numbers(units), file)
        texts = {INFO: json.dumps(info), SETTINGS: settings, STATE: json.dumps(state, indent=2)}
        for name, text in texts.items():
            with durable(output / name) as file:
                file.write(text.encode())
    say(f"exported {rows:,} {unit} and {tokens:,} tokens; the settings are also in {SETTINGS}")
    return settings


def _has_pieces(folder: Path) -> bool:
    """By the report, which a dataset can do without."""
    try:
        report = json.loads((folder / "report.json").read_text(encoding="utf-8"))
        return bool(report["records_split"] or report["cuts"])
    except (OSError, ValueError, KeyError):
        return False
