"""copy_licenses.py ENVIRONMENT LIBRARIES TARGET: the licences of the conda packages in a wheel."""

import json
import re
import shutil
import sys
from pathlib import Path

HEADER_ONLY = {"nlohmann_json"}


def stem(library: str) -> str:
    """Without its version, and without the hash that auditwheel adds."""
    return re.sub(r"(-[0-9a-f]{8})?\.so.*", "", library)


def main(environment: Path, libraries: Path, target: Path) -> None:
    wanted = {stem(path.name) for path in libraries.iterdir()}
    for record in sorted(environment.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        own = {stem(name[4:]) for name in package["files"] if re.match(r"lib/[^/]*\.so\.", name)}
        if own & wanted or package["name"] in HEADER_ONLY:
            folder = target / package["name"]
            texts = Path(package["link"]["source"], "info/licenses")
            folder.mkdir()
            if texts.exists():
                shutil.copytree(texts, folder, dirs_exist_ok=True)
            about = f"{package['name']} {package['version']} from conda-forge: {package['license']}"
            (folder / "PACKAGE").write_text(about + "\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
