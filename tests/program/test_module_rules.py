"""The build's check of the includes between modules."""

import shutil
import subprocess

import pytest
from harness import ROOT


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A copy of the sources, configured for the libraries alone."""
    folder = tmp_path_factory.mktemp("rules")
    for name in ("cmake", "include", "src"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "CMakeLists.txt", folder)
    settings = ["-DTOKENMILL_LIBRARIES_ONLY=ON", "-DTOKENMILL_INSTALL=OFF"]
    subprocess.run(["cmake", "-G", "Ninja", "-B", "build", *settings], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize(
    ("header", "complaint"),
    [
        ('"storage/file.hpp"', "core may not use storage"),
        ('"../storage/file.hpp"', "by its path from src/"),
        ("<hdf5.h>", "only dataset may include"),
    ],
)
def test_a_wrong_include_fails_the_build(project, header, complaint):
    (project / "src/core/wrong.hpp").write_text(f"#include {header}\n")
    build = ["cmake", "--build", "build", "--target", "tokenmill_core"]
    done = subprocess.run(build, cwd=project, capture_output=True, text=True)
    assert done.returncode != 0
    assert complaint in " ".join(done.stdout.split())


def test_only_the_api_is_in_include():
    headers = {str(path.relative_to(ROOT / "include")) for path in ROOT.glob("include/**/*.hpp")}
    assert headers == {"tokenmill/dataset/dataset.hpp", "tokenmill/tokenizer/codec.hpp"}
