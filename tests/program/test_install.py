"""Each way to install, used from outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet
import pytest
import sentencepiece
from chat_models import make_model
from chat_records import sharegpt, write_video
from harness import HANG_SECONDS, PROGRAM, ROOT, Tool, write_jsonl
from namespaces import namespace
from reader import digest_in, ids_in, read_dataset
from shells import completed
from test_chat import save

BUILD = PROGRAM.resolve().parent
PARALLEL = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", os.cpu_count())


def run(*command, **options):
    words = [str(word) for word in command]
    done = subprocess.run(
        words, capture_output=True, encoding="utf-8", timeout=6 * HANG_SECONDS, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Installed(Tool):
    """Runs another program than the one that was built."""

    def __init__(self, tool, *program):
        super().__init__(tool.folder, tool.model)
        self.program = program

    def command(self, *arguments):
        return [str(word) for word in [*self.program, *arguments]]


def convert_video(tool):
    tool.model = make_model(tool.folder / "model", "qwen2_vl")
    write_video(tool.folder / "a.mp4", (64, 64), frames=10, rate=5)
    records = [sharegpt("human: <video>q", "gpt: a", video="a.mp4"), sharegpt("human: q", "gpt: b")]
    tool.convert(save(tool, records), "--template", "qwen2_vl", "--overwrite")


def does_its_job(tool, texts):
    """JSON Lines on two ranks, Parquet and a video."""
    tool.convert(write_jsonl(tool.folder / "texts.jsonl", texts), "-j", 2)
    tool.verify("--against-input")
    reference = sentencepiece.SentencePieceProcessor(str(tool.model))
    assert ids_in(tool.output) == reference.encode(texts, add_eos=True)
    digest = digest_in(tool.output)

    shutil.rmtree(tool.output)
    pyarrow.parquet.write_table(pyarrow.table({"text": texts}), tool.folder / "texts.parquet")
    tool.convert("texts.parquet")
    tool.verify()
    assert digest_in(tool.output) == digest

    convert_video(tool)
    tool.verify("--against-input")
    assert [media[0] for media in read_dataset(tool.output)[0].media] == [b"a.mp4"]


def build_project(source, folder, *settings, inside=()):
    """A user's project, on a machine where CMake finds neither MPI nor Boost."""
    shutil.copytree(source, folder)
    without = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("MPI", "Boost")]
    run(*inside, "cmake", "-S", folder, "-B", folder / "build", "-G", "Ninja", *without, *settings)
    run(*inside, "cmake", "--build", folder / "build", "--parallel", PARALLEL)
    return folder / "build"


def example_works(tool, texts, *program):
    tool.convert(write_jsonl(tool.folder / "texts.jsonl", texts), "--overwrite")
    document = read_dataset(tool.output)[7]
    assert run(*program, tool.output, 7, texts[7]) == (
        f"documents: {len(texts)}\n"
        f"origin: {document.path} {document.position}\n"
        f"ids: {' '.join(map(str, document.ids))}\n"
        "mask:\n"
        f"encoded: {' '.join(map(str, document.ids[:-1]))}\n"
        f"text: {texts[7]}\n"
    )


def api_reads(program, tool):
    report = tool.report()
    lines = [f"{report['kind']} {report['tokens']}"]
    for document in read_dataset(tool.output):
        words = [document.path, document.position, *document.ids]
        words += [] if document.mask is None else list(document.mask)
        for path, kind, grid in document.media:
            words += [path.decode(), kind, *grid]
        lines.append(" ".join(map(str, words)))
    assert run(program, "read", tool.output.name, cwd=tool.folder).splitlines() == lines


def api_works(program, tool, texts):
    text = "".join(texts) * 5
    ids, decoded = run(program, "encode", tool.model, input=text).split("\n", 1)
    expected = sentencepiece.SentencePieceProcessor(str(tool.model)).encode(text)
    assert len(expected) > 3 * 65536  # More than an encoder's buffer holds.
    assert ([int(word) for word in ids.split()], decoded) == (expected, text)

    shutil.rmtree(tool.output, ignore_errors=True)
    tool.convert(write_jsonl(tool.folder / "texts.jsonl", texts[:100]), "--part-size", "4K")
    assert len(tool.shards()) > 4
    api_reads(program, tool)
    shard = tool.shards()[3]
    for damage in (lambda: shard.write_bytes(bytes(shard.stat().st_size)), shard.unlink):
        damage()
        done = subprocess.run([program, "read", tool.output], capture_output=True, text=True)
        assert (done.returncode, done.stderr.split()[0]) == (1, str(shard))

    convert_video(tool)
    api_reads(program, tool)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """The existing build, installed and then moved."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    yield (folder / "first").rename(folder / "moved")
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def flags():
    """Those of each command, as --help lists them."""
    commands = re.findall(r"^  tokenmill (\S+)", run(PROGRAM, "--help"), re.MULTILINE)
    assert "convert" in commands
    listed = re.compile(r"^  (?:-\w, )?--([\w-]+)", re.MULTILINE)
    return {command: listed.findall(run(PROGRAM, command, "--help")) for command in commands}


def test_the_installed_program_does_its_job(prefix, tool, texts):
    does_its_job(Installed(tool, prefix / "bin/tokenmill"), texts)


def test_nothing_installed_leads_back_to_the_build(prefix):
    for binary in [prefix / "bin/tokenmill", *prefix.glob("lib/tokenmill/libtokenmill_*")]:
        assert f"{BUILD}/libtokenmill".encode() not in binary.read_bytes()
        assert str(ROOT) not in run("readelf", "--dynamic", binary) + run("ldd", binary)
    for script in prefix.rglob("*.cmake"):
        assert str(ROOT) not in script.read_text()


def test_the_docs_and_configs_are_installed(prefix):
    docs = prefix / "share/doc/tokenmill"
    assert (docs / "LICENSE").is_file()
    assert (docs / "arrow/NOTICE.txt").is_file()
    assert list(docs.glob("configs/recipes/*.ini"))
    assert os.access(prefix / "share/tokenmill/convert.sbatch", os.X_OK)
    for page in re.findall(r"\]\((docs/\S+\.md)", (docs / "README.md").read_text()):
        assert (docs / page).is_file()


def test_the_man_page_has_every_flag(prefix, flags):
    environment = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "MANWIDTH": "80", "LC_ALL": "C.UTF-8"}
    done = subprocess.run(
        ["man", "--warnings=w", "tokenmill"], env=environment, capture_output=True, encoding="utf-8"
    )
    assert (done.returncode, done.stderr) == (0, "")
    pieces = re.split(r"^ {3}(\S+)\n", done.stdout.split("\nEXIT STATUS")[0], flags=re.MULTILINE)
    sections = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    for command, names in flags.items():
        assert set(names) <= set(re.findall(r"--([\w-]+)", sections[command]))
    assert r"'{title}\n\n{body}'" in done.stdout


COMPLETIONS = {
    "conv": "convert",
    "--vers": "--version",
    "convert --tokeni": "convert --tokenizer",
    "convert inp": "convert input.jsonl",
    "convert --tokenizer inp": "convert --tokenizer input.jsonl",
    "convert --output i": "convert --output inner",
    "convert --field inp": "convert --field inp",
    "convert -j inp": "convert -j inp",
    "convert --format pa": "convert --format parquet",
    "convert --format=pa": "convert --format=parquet",
    "convert --header y": "convert --header yes",
    "convert --overlong sp": "convert --overlong split",
    "convert --kind p": "convert --kind preference",
    "convert --template vic": "convert --template vicuna",
    "convert --template inp": "convert --template input.jsonl",
    "convert input.jsonl --overwrite --bad": "convert input.jsonl --overwrite --bad-records",
    "inspect --document p": "inspect --document p",
    "inspect --tokeni": "inspect --tokeni",
    "verify i": "verify inner",
    "train-tokenizer --document p": "train-tokenizer --document paragraph",
}


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completion(prefix, flags, tmp_path, shell):
    (tmp_path / "input.jsonl").touch()
    (tmp_path / "inner").mkdir()
    expected = COMPLETIONS | {f"{command} --hel": f"{command} --help" for command in flags}
    results = completed(shell, prefix, tmp_path, expected)
    assert dict(zip(expected, results, strict=True)) == expected


def test_find_package_gives_the_api(prefix, tool, texts):
    """The example is built along, since configuring a project takes seconds."""
    example = shutil.copytree(ROOT / "examples/cpp", tool.folder / "example")
    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DEXAMPLE={example}"]
    build = build_project(ROOT / "tests/api", tool.folder / "user", *settings)
    example_works(tool, texts, build / "example/show_document")
    assert not re.search("libmpi|libboost", run("ldd", build / "example/show_document"))
    api_works(build / "use_api", tool, texts)


# A copy of this system that keeps its changes in memory, and lacks the checkout and the build.
OVERLAY = """
    top=$1 shared=$2; shift 2
    mount -t tmpfs tmpfs "$top"
    cd "$top"
    mkdir upper work root
    mount -t overlay overlay -o lowerdir=/,upperdir=upper,workdir=work root
    for folder in "$@"; do [[ ! -d root$folder ]] || mount -t tmpfs tmpfs "root$folder"; done
    for folder in /dev /proc /sys "$shared"; do
        mkdir -p "root$folder"
        mount --rbind "$folder" "root$folder"
    done
"""


@pytest.mark.packages
@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to mount an overlay")
def test_the_debian_packages(tool, texts, tmp_path_factory):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tool.folder / "packages")
    libraries, program = sorted(tool.folder.glob("packages/*.deb"))
    depends = run("dpkg-deb", "--field", program, "Depends")
    for name in ("openmpi-bin", "libhdf5", "libavformat", "libsentencepiece"):
        assert name in depends
    assert "-dev" not in depends

    top = tmp_path_factory.mktemp("overlay")
    shutil.copy(tool.model, tool.folder)
    tool.model = tool.folder / tool.model.name
    with namespace(private=True) as host:
        host.run(OVERLAY, top, tool.folder, BUILD, Path(sys.prefix).resolve(), ROOT)
        inside = [*host.enter, "chroot", top / "root", "env", "--chdir", tool.folder]
        inside += ["PATH=/usr/sbin:/usr/bin:/sbin:/bin", "DEBIAN_FRONTEND=noninteractive"]
        whole = ["--option", "DPkg::Options::=--path-include=/*"]  # Slim images leave out docs.
        run(*inside, "apt-get", "install", "-y", "--no-install-recommends", *whole, program)
        does_its_job(Installed(tool, *inside, "tokenmill"), texts)
        assert run(*inside, "man", "--where", "tokenmill") == "/usr/share/man/man1/tokenmill.1.gz\n"
        run(*inside, "zsh", "-fc", "autoload +X _tokenmill")
        run(*inside, "test", "-s", "/usr/share/doc/tokenmill/copyright")

        run(*inside, "apt-get", "install", "-y", "--no-install-recommends", libraries)
        example = tool.folder / "example"
        build = build_project(ROOT / "examples/cpp", example, inside=inside)
        example_works(
            Installed(tool, *inside, "tokenmill"), texts, *inside, build / "show_document"
        )

        run(*inside, "dpkg", "--purge", "tokenmill", "libtokenmill-dev")
        assert run(*inside, "find", "/usr", "-maxdepth", 5, "-name", "*tokenmill*") == ""


@pytest.mark.packages
def test_a_build_from_a_git_url(tool, texts):
    """Of the last commit. CMAKE_BUILD_TYPE=None in the environment leaves out optimizing."""
    clone, prefix = tool.folder / "clone", tool.folder / "prefix"
    run("git", "clone", ROOT.as_uri(), clone)
    run(clone / "scripts/build.sh")
    run("cmake", "--install", clone / "build", "--prefix", prefix)
    shutil.rmtree(clone)
    does_its_job(Installed(tool, prefix / "bin/tokenmill"), texts)


@pytest.mark.packages
def test_fetch_content_from_a_git_url(tool, texts, monkeypatch):
    monkeypatch.delenv("CMAKE_BUILD_TYPE", raising=False)
    commit = run("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    settings = [f"-DGIT_URL={ROOT.as_uri()}", f"-DGIT_TAG={commit}", "-DCMAKE_UNITY_BUILD=ON"]
    build = build_project(ROOT / "tests/api", tool.folder / "user", *settings)
    api_works(build / "use_api", tool, texts)

    commands = run("ninja", "-C", build, "-t", "commands", "use_api").splitlines()
    (own,) = [line for line in commands if re.search(r" -o CMakeFiles/use_api\.dir/", line)]
    assert not re.search(r" -(W|O|m|ffp|DTOKENMILL|DNDEBUG)", own)
    run("cmake", "--install", build, "--prefix", tool.folder / "prefix")
    assert not (tool.folder / "prefix").exists()
