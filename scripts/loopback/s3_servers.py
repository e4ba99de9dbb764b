"""Real S3 servers from conda-forge, which scripts/lib/packages.sh installs."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO
from unittest import mock

import boto3
import botocore.config
import botocore.exceptions

from .isolation import ACCESS_KEY, SECRET_KEY, clean_environment, free_port

PROGRAMS = Path(os.environ.get("TOKENMILL_S3_SERVERS", Path(__file__).parents[2] / "build/s3/bin"))
BUCKET = "bucket"


class S3Server:
    def __init__(self, port: int, home: Path) -> None:
        self.port, self.url = port, f"http://127.0.0.1:{port}"
        config = botocore.config.Config(retries={"max_attempts": 1}, read_timeout=120)
        with mock.patch.dict(os.environ, clean_environment(home, self.url), clear=True):
            self.client: Any = boto3.session.Session().client("s3", config=config)

    def put(self, key: str, content: bytes | BinaryIO) -> str:
        # SeaweedFS compresses what it takes for text, and then unpacks 8 MiB to serve any range.
        self.client.put_object(Bucket=BUCKET, Key=key, Body=content, ContentType="application/zstd")
        return f"s3://{BUCKET}/{key}"

    def put_folder(self, folder: Path, prefix: str) -> str:
        def put(path: Path) -> None:
            self.put(f"{prefix}/{path.relative_to(folder)}", path.read_bytes())

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(put, (path for path in folder.rglob("*") if path.is_file())))
        return f"s3://{BUCKET}/{prefix}"

    def get(self, key: str) -> bytes:
        return bytes(self.client.get_object(Bucket=BUCKET, Key=key)["Body"].read())

    def keys(self, prefix: str) -> list[str]:
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=BUCKET, Prefix=prefix)
        return sorted(item["Key"] for page in pages for item in page.get("Contents", ()))

    def get_folder(self, prefix: str, folder: Path) -> Path:
        for key in self.keys(prefix + "/"):
            path = folder / key.removeprefix(prefix + "/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self.get(key))
        return folder

    def wait_until_ready(self, process: "subprocess.Popen[bytes]") -> None:
        deadline = time.monotonic() + 120
        while True:
            try:
                if not self.client.list_buckets().get("Buckets"):
                    self.client.create_bucket(Bucket=BUCKET)
                self.put("ready", b"x" * 4096)
            except (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise
                time.sleep(0.2)
            else:
                return


def _seaweedfs(port: int, data: Path) -> list[str]:
    keys = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
    user = {"name": "test", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
    (config := data.with_name("s3.json")).write_text(json.dumps({"identities": [user]}))
    ports = ["master.port", "volume.port", "filer.port"]
    ports += [f"{name}.grpc" for name in (*ports, "s3.port")]
    return [
        *("weed", "server", f"-dir={data}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3"),
        *(f"-s3.port={port}", f"-s3.config={config}", "-s3.port.iceberg=0", "-volume.max=64"),
        *("-master.volumeSizeLimitMB=1024", "-master.telemetry=false"),
        *(f"-{name}={free_port()}" for name in ports),
    ]


def _rclone(port: int, data: Path) -> list[str]:
    """It ignores conditional writes, and answers a range with status 200."""
    keys = f"--auth-key={ACCESS_KEY},{SECRET_KEY}"
    return ["rclone", "serve", "s3", keys, f"--addr=127.0.0.1:{port}", str(data)]


def _minio(port: int, data: Path) -> list[str]:
    console = f"--console-address=127.0.0.1:{free_port()}"
    return ["minio", "server", f"--address=127.0.0.1:{port}", console, str(data)]


@contextmanager
def s3_server(kind: str, folder: Path) -> Iterator[S3Server]:
    (data := folder / "data").mkdir(parents=True)
    server = S3Server(free_port(), folder)
    name, *flags = {"seaweedfs": _seaweedfs, "rclone": _rclone, "minio": _minio}[kind](
        server.port, data
    )
    environment = clean_environment(folder, server.url)
    environment |= {"MINIO_ROOT_USER": ACCESS_KEY, "MINIO_ROOT_PASSWORD": SECRET_KEY}
    environment |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(
            [PROGRAMS / name, *flags], env=environment, cwd=folder, stdout=log, stderr=log
        ) as process,
    ):
        try:
            server.wait_until_ready(process)
            yield server
        finally:
            process.kill()
