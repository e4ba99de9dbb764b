"""python -m tokenmill. Exit status: 0 complete and durable, 1 failed, 2 wrong usage."""

import argparse
import json
import math
import signal
import sys
from dataclasses import fields
from pathlib import Path

from . import DatasetError, __version__
from ._export.llama_factory import export
from ._export.output import ExportError
from ._export.selection import Selection

_DEFAULT_SHARE = 0.01


def _share(text: str) -> float:
    try:
        share = float(text)
    except ValueError:
        share = math.nan
    if not 0 <= share <= 1:
        raise argparse.ArgumentTypeError(f"give a number from 0 to 1, not {text!r}")
    return share


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >> 64:
        raise argparse.ArgumentTypeError(f"give a whole number from 0 to 2^64 - 1, not {text!r}")
    return int(text)


def _target(text: str) -> str:
    if text in ("megatron", "cerebras", "raw", "llm.c", "parquet", "nanotron", "jsonl"):
        raise argparse.ArgumentTypeError(f"the program writes that: tokenmill export --to {text}")
    return text


def _folder(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("give a folder, not an empty string")
    if "://" in text:
        raise argparse.ArgumentTypeError("this export takes local folders, and no URL")
    return Path(text)


def _weights(text: str) -> tuple[float, ...]:
    weights = tuple(map(float, text.split(",")))
    if not all(0 <= weight < math.inf for weight in weights) or not any(weights):
        raise argparse.ArgumentTypeError(f"give a number for each dataset, not {text!r}")
    return weights


def _tokens(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"give a whole number above 0, not {text!r}")
    return int(text)


def _parse_arguments(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tokenmill", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"tokenmill {__version__}")
    about = "Write the folder that LLaMA-Factory's tokenized_path loads, and print its YAML lines."
    commands = parser.add_subparsers(dest="command", required=True)
    command = commands.add_parser("export", help=about, description=about, allow_abbrev=False)
    add = command.add_argument
    add("datasets", nargs="+", type=_folder, metavar="DIR", help="the --output of a conversion")
    add("--to", required=True, type=_target, choices=["llama-factory"], help="the trainer")
    add("--output", required=True, type=_folder, metavar="DIR", help="a new or empty folder")
    add("--split", choices=["train", "validation"], help="one side (default: the whole)")
    add(
        "--validation-share",
        type=_share,
        metavar="F",
        help=f"of the documents or pairs, rounded up (default: {_DEFAULT_SHARE})",
    )
    add("--seed", type=_seed, default=0, metavar="N", help="of split and shuffle (default: 0)")
    add("--shuffle", action="store_true", help="in a seeded order, not the dataset's")
    add("--shuffle-seed", type=_seed, metavar="N", help="of the order alone (default: --seed)")
    add("--split-by", choices=["position", "content"], default="position", help="the split's rule")
    add("--weights", type=_weights, metavar="A,B,...", help="mix in these shares of tokens")
    add("--tokens", type=_tokens, metavar="N", help="the size of the mix (default: all datasets')")
    add("--json", action="store_true", help="print a summary as JSON, with the YAML inside")
    add("--media-dir", type=_folder, metavar="DIR", help="where the paths of media now start")
    add("--overwrite", action="store_true", help="replace an earlier export")
    arguments = parser.parse_args(words)
    if arguments.validation_share is None:
        arguments.validation_share = _DEFAULT_SHARE
    elif arguments.split is None:
        command.error("--validation-share needs --split train or --split validation")
    if arguments.shuffle_seed is None:
        arguments.shuffle_seed = arguments.seed if arguments.shuffle else None
    elif not arguments.shuffle:
        command.error("--shuffle-seed has no effect without --shuffle")
    if arguments.weights and len(arguments.weights) != len(arguments.datasets):
        command.error("--weights needs one number for each dataset")
    return arguments


def _say(message: str) -> None:
    print(f"tokenmill: {message}", file=sys.stderr)


def main(words: list[str]) -> int:
    given = _parse_arguments(words)
    selection = Selection(**{field.name: getattr(given, field.name) for field in fields(Selection)})
    try:
        summary = export(
            given.datasets, given.output, selection, given.media_dir, given.overwrite, _say
        )
    except (DatasetError, ExportError, ImportError) as error:
        _say(str(error))
    except UnicodeEncodeError as error:
        _say(f"the path {error.object!r} is not UTF-8, which LLaMA-Factory needs; rename it")
    except OSError as error:
        _say(f"cannot write {error.filename or given.output}: {error.strerror or error}")
    except KeyboardInterrupt:
        _say(f"stopped before {given.output} was complete; run the same command again")
    else:
        print(json.dumps(summary) + "\n" if given.json else summary["settings"], end="")
        return 0
    return 1


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main(sys.argv[1:]))
