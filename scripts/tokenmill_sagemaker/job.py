"""Turns SageMaker's config files into a command line."""

import argparse
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .failure import WRONG_USAGE, Failure

ML = Path("/opt/ml")
PROCESSING_CONFIG = ML / "config/processingjobconfig.json"
PROGRAM = os.environ.get("TOKENMILL", "tokenmill")


@dataclass
class Job:
    hosts: list[str]  # The first leads.
    current_host: str
    interface: str | None
    ranks: int  # On this host.
    arguments: list[str]
    # Where the result goes at the end, and where it is made. Unset if it is made in that place.
    publish: tuple[Path, Path] | None


def failure_file() -> Path:
    return ML / "output" / ("message" if PROCESSING_CONFIG.exists() else "failure")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise Failure(f"cannot read {path} ({error}); run this in a SageMaker job") from error


def options_of(command: str) -> dict[str, dict[str, Any]]:
    """A command's rows in the program's table of options."""
    shown = subprocess.run([PROGRAM, "--options-json"], capture_output=True, text=True)
    if shown.returncode != 0:
        raise Failure(shown.stderr.strip().removeprefix("tokenmill: "))
    table: dict[str, dict[str, dict[str, Any]]] = json.loads(shown.stdout)
    if command not in table:
        raise Failure(f'no command "{command}"; see tokenmill --help', WRONG_USAGE)
    return table[command]


def values_of(text: str) -> list[str]:
    """A flag that repeats is given as a JSON list."""
    try:
        values = json.loads(text)
    except ValueError:
        return [text]
    is_list = isinstance(values, list) and all(isinstance(value, str) for value in values)
    return list(values) if is_list else [text]


def as_arguments(hyperparameters: dict[str, str]) -> list[str]:
    given = {
        key.replace("_", "-"): str(value)
        for key, value in hyperparameters.items()
        if not key.startswith(("sagemaker_", "_"))
    }
    command = given.pop("command", "convert")
    options = options_of(command)
    repeated = values_of(hyperparameters.get("_repeated", "[]"))
    arguments = [command]
    for name, text in given.items():
        option = options.get(name, {})
        is_list = name == "input" or name in repeated or option.get("repeats")
        values = values_of(text) if is_list else [text]
        if option.get("type") != "flag":
            arguments += [f"--{name}={value}" for value in values]
        elif values[-1].lower() in ("true", "yes", "on", "1"):
            arguments.append(f"--{name}")
        elif values[-1].lower() not in ("false", "no", "off", "0"):
            raise Failure(f'the hyperparameter {name} is true or false, not "{text}"', WRONG_USAGE)
    return arguments


def check_channel(name: str, mode: str | None, distribution: str | None, hosts: int) -> None:
    if mode == "Pipe":
        raise Failure(
            f"the channel {name} is a pipe, which ranks cannot share; use FastFile or File"
        )
    if distribution == "ShardedByS3Key" and hosts > 1:
        raise Failure(f"the channel {name} gives each host other files; use FullyReplicated")


def training_channels(hosts: int) -> dict[str, Path]:
    channels = read_json(ML / "input/config/inputdataconfig.json")
    for name, how in channels.items():
        check_channel(name, how.get("TrainingInputMode"), how.get("S3DistributionType"), hosts)
    return {name: ML / "input/data" / name for name in channels}


def processing_folders(hosts: int) -> tuple[dict[str, Path], Path | None]:
    config = read_json(PROCESSING_CONFIG)
    channels = {}
    for given in config.get("ProcessingInputs") or []:
        name, how = given["InputName"], given.get("S3Input") or given["DatasetDefinition"]
        check_channel(name, how.get("S3InputMode"), how.get("S3DataDistributionType"), hosts)
        channels[name] = Path(how["LocalPath"])
    outputs = (config.get("ProcessingOutputConfig") or {}).get("Outputs") or []
    return channels, Path(outputs[0]["S3Output"]["LocalPath"]) if outputs else None


def below(folder: Path | None, name: str) -> str:
    """A URL stands for itself. So does any name if there is no folder: it may be a hub model's."""
    return name if "://" in name or folder is None else str(folder / name)


def find_tokenizer(channel: Path | None, named: str | None) -> Path | str:
    if named:
        return below(channel, named)
    if channel is None:
        raise Failure("no tokenizer is given; add a channel named tokenizer", WRONG_USAGE)
    files = list(channel.iterdir())
    return files[0] if len(files) == 1 else channel


def find_inputs(channels: dict[str, Path], named: list[str]) -> list[str]:
    """All channels but the tokenizer's, by name. Named inputs are looked for in the first."""
    folders = [channels[name] for name in sorted(channels) if name != "tokenizer"]
    if named:
        return [below(folders[0] if folders else Path.cwd(), name) for name in named]
    if not folders:
        raise Failure("no input is given; add a channel with the corpus", WRONG_USAGE)
    return list(map(str, folders))


def rank_count(text: str) -> int:
    return len(os.sched_getaffinity(0)) if text == "auto" else int(text)


def split_arguments(given: list[str]) -> tuple[str, argparse.Namespace, list[str]]:
    """The command, the options that are settled here, and those for the program."""
    has_command = bool(given) and not given[0].startswith("-")
    words: list[str] = []
    for word in given[has_command:]:
        if word == ":" and words:  # Alone, it would start mpirun's next program.
            words[-1] += "=:"
        else:
            words.append(word)
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--input", action="append", default=[])
    parser.add_argument("--tokenizer")
    parser.add_argument("--output", "-o")
    parser.add_argument("--ranks", "-j", type=rank_count, default="auto")
    try:
        own, others = parser.parse_known_args(words)
    except argparse.ArgumentError as error:
        raise Failure(str(error), WRONG_USAGE) from error
    return given[0] if has_command else "convert", own, others


def read_job(container_arguments: list[str]) -> Job:
    is_processing = PROCESSING_CONFIG.exists()
    config = ML / ("config" if is_processing else "input/config")
    resources = read_json(config / "resourceconfig.json")
    hosts = sorted(resources["hosts"], key=lambda name: (len(name), name))

    if is_processing:
        channels, result = processing_folders(len(hosts))
        given = container_arguments
    else:
        channels, result = training_channels(len(hosts)), ML / "model"
        given = as_arguments(read_json(config / "hyperparameters.json"))
    command, own, others = split_arguments(given)

    arguments = [command, *find_inputs(channels, own.input), *others]
    options = options_of(command)
    if "tokenizer" in options:
        arguments.append(f"--tokenizer={find_tokenizer(channels.get('tokenizer'), own.tokenizer)}")
    publish = None
    if "output" in options and "://" in (own.output or ""):
        arguments.append(f"--output={own.output}")
    elif "output" in options:
        if result is None and own.output is None:
            raise Failure("the job has no output; add one to it", WRONG_USAGE)
        output = (result or Path()) / (own.output or ("tokens" if command == "export" else ""))
        # An absolute output is on a filesystem that the user has mounted, and stays there.
        if command == "convert" and not is_processing and output.is_relative_to(ML / "model"):
            checkpoints = ML / "checkpoints"
            publish = (output, checkpoints / "dataset" if checkpoints.is_dir() else output)
            output = publish[1]
        arguments.append(f"--output={output}")
    interface = resources.get("network_interface_name")
    return Job(hosts, resources["current_host"], interface, own.ranks, arguments, publish)
