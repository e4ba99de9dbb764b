"""Puts a finished dataset where SageMaker uploads it, each file on one host only."""

import re
import shutil
from pathlib import Path

# The checkpoint sync keeps markers of its own in the folder, which come and go.
OWN_FILES = re.compile(
    r"index\.h5|(job|dropped)\.jsonl|report\.(json|html)|shards/[\d-]+\.h5"
    r"|rejected/[\d-]+\.jsonl|tokenizer/(?!.*\.(partial|sagemaker-\w+)$).+"
)


def files_in(dataset: Path) -> list[str]:
    """Those that belong to the dataset."""
    names = (str(path.relative_to(dataset)) for path in dataset.rglob("*") if path.is_file())
    return sorted(filter(OWN_FILES.fullmatch, names))


def share_out(files_of_hosts: list[list[str]]) -> list[list[str]]:
    """After a restart every host has the earlier shards, and names must not clash in the upload."""
    holders: dict[str, list[int]] = {}
    for host, files in enumerate(files_of_hosts):
        for name in files:
            holders.setdefault(name, []).append(host)
    shares: list[list[str]] = [[] for _ in files_of_hosts]
    for name, hosts in holders.items():
        shares[min(hosts, key=lambda host: len(shares[host]))].append(name)
    return shares


def publish(target: Path, dataset: Path, names: list[str]) -> None:
    for name in set(files_in(target)) - set(names):
        (target / name).unlink()
    if target == dataset:
        return
    for name in sorted(names, key=lambda name: name == "index.h5"):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).unlink(missing_ok=True)
        try:
            (target / name).hardlink_to(dataset / name)
        except OSError:
            shutil.copyfile(dataset / name, target / name)
