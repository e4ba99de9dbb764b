#!/usr/bin/env python3
"""Starts a SageMaker Training job that runs tokenmill's image. See docs/sagemaker.md."""

import argparse
import json
import sys
import time
from typing import Any

import boto3
import botocore.exceptions


def option(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f'"{text}" is not NAME=VALUE')
    return name, value


def parse_arguments(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("options", nargs="*", type=option, metavar="NAME=VALUE", help="the command's options")
    add("--command", default="convert", help="convert (default), or one that reads a dataset")
    add("--image", required=True, help="the image's address in ECR")
    add("--role", required=True, help="the ARN of the job's execution role")
    add("--input", required=True, help="the S3 prefix of the corpus, or of the dataset")
    add("--tokenizer", help="the S3 address of a tokenizer's file, or of its folder")
    add("--output", required=True, help="the S3 prefix for the result and the checkpoints")
    add("--direct", action="store_true", help="tokenmill reads and writes the addresses itself")
    add("--instance-type", default="ml.c5.9xlarge")
    add("--instances", type=int, default=1)
    add("--volume-gb", type=int, default=500, help="each host's disk (default: 500)")
    add("--hours", type=int, default=24, help="the time limit (default: 24)")
    add("--spot", action="store_true", help="use spot instances")
    add("--name", default=time.strftime("tokenmill-%Y%m%d-%H%M%S"))
    arguments = parser.parse_intermixed_args(words)
    if arguments.command == "convert" and not arguments.tokenizer:
        parser.error("convert needs --tokenizer")
    return arguments


def channel(name: str, address: str, mode: str) -> dict[str, Any]:
    source = {
        "S3DataType": "S3Prefix",
        "S3Uri": address,
        "S3DataDistributionType": "FullyReplicated",
    }
    return {"ChannelName": name, "InputMode": mode, "DataSource": {"S3DataSource": source}}


def hyperparameters_for(arguments: argparse.Namespace) -> dict[str, str]:
    """A name can be sent only once, so repeats go as a list, for the program's table to judge."""
    given: dict[str, list[str]] = {"command": [arguments.command]}
    for name, value in arguments.options:
        given.setdefault(name.replace("_", "-"), []).append(value)
    repeated = [name for name, values in given.items() if len(values) > 1]
    sent = {name: json.dumps(given[name]) if name in repeated else given[name][0] for name in given}
    return sent | ({"_repeated": json.dumps(repeated)} if repeated else {})


def add_tokenizer(request: dict[str, Any], address: str) -> None:
    """A tokenizer.json is sent with its folder, where tokenizer_config.json names the EOS."""
    folder, _, name = address.rpartition("/")
    if name.endswith(".json"):
        request["HyperParameters"].setdefault("tokenizer", name)
        address = folder + "/"
    elif not name.endswith((".model", ".tiktoken")):
        address = address.rstrip("/") + "/"
    # A folder is mounted and not copied, since it may also hold the model's weights.
    mode = "FastFile" if address.endswith("/") else "File"
    request["InputDataConfig"].append(channel("tokenizer", address, mode))


def request_for(arguments: argparse.Namespace) -> dict[str, Any]:
    seconds = 3600 * arguments.hours
    request: dict[str, Any] = {
        "TrainingJobName": arguments.name,
        "RoleArn": arguments.role,
        "AlgorithmSpecification": {"TrainingImage": arguments.image, "TrainingInputMode": "File"},
        "HyperParameters": hyperparameters_for(arguments),
        # FastFile mounts the prefix, so that each host fetches only what it reads.
        "InputDataConfig": [channel("input", arguments.input.rstrip("/") + "/", "FastFile")],
        "OutputDataConfig": {"S3OutputPath": arguments.output, "CompressionType": "NONE"},
        "ResourceConfig": {
            "InstanceType": arguments.instance_type,
            "InstanceCount": arguments.instances,
            "VolumeSizeInGB": arguments.volume_gb,
        },
        "StoppingCondition": {"MaxRuntimeInSeconds": seconds},
    }
    if arguments.direct:
        del request["InputDataConfig"]
        named = {"input": arguments.input, "tokenizer": arguments.tokenizer}
        if arguments.command not in ("verify", "inspect"):
            named["output"] = arguments.output
        request["HyperParameters"] |= {name: value for name, value in named.items() if value}
        # SageMaker needs a place for its own files, and that must not be inside the dataset.
        request["OutputDataConfig"]["S3OutputPath"] = arguments.output.rstrip("/") + "-jobs"
    elif arguments.command == "convert":
        add_tokenizer(request, arguments.tokenizer)
        # Not named after the job, so that the same command goes on from a stopped one.
        request["CheckpointConfig"] = {"S3Uri": arguments.output.rstrip("/") + "/checkpoints"}
    if arguments.spot:
        request["EnableManagedSpotTraining"] = True
        request["StoppingCondition"]["MaxWaitTimeInSeconds"] = 2 * seconds
    return request


def submit(client: Any, arguments: argparse.Namespace) -> None:
    print(client.create_training_job(**request_for(arguments))["TrainingJobArn"])
    staged = f"{arguments.output.rstrip('/')}/{arguments.name}/output/model/"
    print(arguments.output if arguments.direct else staged)


def main() -> None:
    arguments = parse_arguments(sys.argv[1:])
    try:
        submit(boto3.client("sagemaker"), arguments)
    except (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError) as error:
        sys.exit(f"the job was not started: {error}")


if __name__ == "__main__":
    main()
