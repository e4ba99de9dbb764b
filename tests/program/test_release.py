"""The same commands, run by the first release and by this build."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from chat_models import make_model
from chat_records import CONVERSATIONS, PAIRS, WITH_TOOLS, sharegpt
from curating import Writer
from harness import PROGRAM, ROOT, faults, wait_until, write_jsonl
from PIL import Image
from reader import digest_in, ids_in
from test_lock import is_writing
from test_read_errors import content_of

pytestmark = pytest.mark.long

COMMIT = "81b219b"
CHATS = {
    "chats": ("qwen3", CONVERSATIONS + WITH_TOOLS),
    "pairs": ("llama3", PAIRS),
    "images": ("qwen2_vl", [sharegpt("human: <image>q", "gpt: a", images=["a.png"])]),
}


@pytest.fixture(scope="module")
def release():
    """Built from the history, unless TOKENMILL_RELEASE names the program."""
    if "TOKENMILL_RELEASE" in os.environ:
        return Path(os.environ["TOKENMILL_RELEASE"])
    folder = ROOT / "build/release"
    if not folder.exists():
        subprocess.run(["git", "clone", "--quiet", ROOT, folder], check=True)
    subprocess.run(["git", "checkout", "--quiet", COMMIT], cwd=folder, check=True)
    subprocess.run([folder / "scripts/build.sh"], check=True)
    return folder / "build/tokenmill"


@pytest.fixture(params=["text", *CHATS])
def job(request, tool, texts):
    """The arguments of convert, but for the output."""
    corpus = tool.folder / "corpus.jsonl"
    if request.param == "text":
        write_jsonl(corpus, texts)
        return ["convert", corpus, "--tokenizer", tool.model, "--part-size", "64K"]
    template, records = CHATS[request.param]
    Image.new("RGB", (140, 70)).save(tool.folder / "a.png")
    corpus.write_text("".join(json.dumps(record) + "\n" for record in records * 40))
    model = make_model(tool.folder / "model", template)
    return ["convert", corpus, "--tokenizer", model, "--template", template, "--part-size", "1K"]


def run(program, tool, *arguments, wrapper=(), environment=None):
    words = map(str, [*wrapper, program, *arguments])
    return subprocess.run(
        list(words),
        cwd=tool.folder,
        env=os.environ | (environment or {}),
        capture_output=True,
        text=True,
    )


def test_digests_reports_exports_and_statuses_are_the_same(release, tool, job):
    assert run(release, tool, *job, "--output", "old").returncode == 0
    tool.run(*job, "--output", "new")
    old, new = tool.folder / "old", tool.folder / "new"
    assert digest_in(new) == digest_in(old)
    assert (new / "job.jsonl").read_bytes() == (old / "job.jsonl").read_bytes()
    reports = [json.loads((folder / "report.json").read_text()) for folder in (old, new)]
    assert reports[0].keys() <= reports[1].keys()

    for target in ("megatron", "cerebras"):
        export = ["export", "old", "--to", target, "--shuffle", "--output"]
        status = run(release, tool, *export, f"theirs/{target}").returncode
        tool.run(*export, f"ours/{target}", status=status)
    theirs, ours = (content_of(tool.folder / name) for name in ("theirs", "ours"))
    ours = {p: data for p, data in ours.items() if not p.name.endswith((".json", ".sources"))}
    assert {p.name: data for p, data in ours.items()} == {p.name: d for p, d in theirs.items()}

    for command in (
        ["inspect", "old", "--document", 1, "--json"],
        ["inspect", "old", "--document", 10**9],
        ["verify", "old", "--against-input"],
        [*job, "--output", "old", "--max-length", 50],
        [*job, "--output", "old", "--overlong", "drop"],
    ):
        expected = run(release, tool, *command)
        assert tool.run(*command, status=expected.returncode).stdout == expected.stdout

    estimate = ["estimate", *job[1:], "--json"]
    expected = json.loads(run(release, tool, *estimate).stdout)
    found = json.loads(tool.run(*estimate).stdout)
    for key in expected.keys() - {"memory_bytes", "seconds_by_ranks"}:
        assert found[key] == expected[key]


def check_read_or_refused(release, tool, version):
    assert tool.report()["format_version"] == version
    package = {"PYTHONPATH": str(release.parents[1] / "src/python")}
    script = (
        "import tokenmill; print([ids.tolist() for ids in tokenmill.open('dataset', verify=True)])"
    )
    read = run(sys.executable, tool, "-c", script, environment=package)
    done = [
        run(release, tool, *command.split())
        for command in (
            "verify dataset --against-input",
            "inspect dataset --document 1",
            "merge dataset --output merged",
            "export dataset --to megatron --output exported/data",
        )
    ]
    for each in (read, *done):
        assert each.returncode == (0 if version == 1 else 1), each.stderr
        assert version == 1 or "has format version 2" in each.stderr
    assert version == 2 or json.loads(read.stdout) == ids_in(tool.output)


@pytest.mark.parametrize(
    ("flags", "version"),
    [
        ("--keep-field id --keep-field _path --keep-field text", 1),
        ("--where id>=0 --min-length 1 --keep-field id", 1),
        ("--keep-share 0.999999 --seed 5", 1),
        ("--where id>0", 2),
        ("--keep-share 0.5", 2),
        ("--min-length 20", 2),
        ("--filter fineweb", 2),
        ("--min-length 2 --max-length 3 --overlong split", 2),
    ],
)
@pytest.mark.parametrize("is_merged", [False, True])
def test_a_selected_dataset_is_read_correctly_or_refused(
    release, tool, corpus, flags, version, is_merged
):
    tool.convert(corpus, "--part-size", "64K", *flags.split())
    if is_merged:
        tool.output.rename(tool.folder / "selected")
        tool.convert(write_jsonl(tool.folder / "more.jsonl", ["one", "two"]))
        tool.output.rename(tool.folder / "plain")
        tool.run("merge", "plain", "selected", "--output", tool.output)
    check_read_or_refused(release, tool, version)


@pytest.mark.parametrize(
    ("flags", "version"),
    [
        ("--keep-field id", 1),
        ("--compression gzip --max-length 200", 1),
        ("--where id>0", 2),
        ("--max-length 200 --overlong split", 2),
    ],
)
def test_a_curated_dataset_is_read_correctly_or_refused(release, tool, flags, version):
    texts = [*["a"] * 3000, *Writer(1).corpus(400)]  # A whole shard is removed.
    corpus = write_jsonl(tool.folder / "corpus.jsonl", texts)
    tool.convert(corpus, "--part-size", "20K", "--output", "source", *flags.split())
    write_jsonl(tool.folder / "items.jsonl", texts[-20:])
    tool.run("curate", "source", "--dedup=near", "--benchmark=items.jsonl", "--output=dataset")
    assert min(tool.report()["removed"].values()) > 0
    check_read_or_refused(release, tool, version)
    if version == 1:
        tool.run("verify", "merged")


def test_the_release_s_datasets_are_curated_and_stay_readable(release, tool, job):
    assert run(release, tool, *job, "--output", "a").returncode == 0
    shutil.copytree(tool.folder / "a", tool.folder / "b")
    assert run(release, tool, "merge", "a", "b", "--output", "source").returncode == 0
    tool.run("curate", "source", "--dedup=exact", "--output=dataset")
    assert tool.report()["removed"]["exact_duplicate"] >= tool.report()["documents"]
    done = run(release, tool, "verify", "dataset", "--against-input")
    assert done.returncode == 0, done.stderr
    tool.run("verify", "dataset")


def test_a_finished_dataset_is_left_untouched(release, tool, job):
    assert run(release, tool, *job, "--output", tool.output).returncode == 0
    before = content_of(tool.output)
    assert "nothing is left to do" in tool.run(*job, "--output", tool.output).stderr
    assert content_of(tool.output) == before


def test_an_unfinished_dataset_resumes_or_is_refused(release, tool, job):
    assert run(release, tool, *job, "--output", tool.output).returncode == 0
    digest = digest_in(tool.output)
    shutil.rmtree(tool.output)
    killer = faults(path=tool.output / "shards", fault="rename 3 kill")
    assert run(release, tool, *job, "--output", tool.output, wrapper=killer).returncode == -9
    is_corrected = "--template" in job  # The ids of some conversations have been corrected since.
    if is_corrected:
        refused = tool.run(*job, "--output", tool.output, status=1)
        assert "start again with --overwrite" in refused.stderr
    tool.run(*job, "--output", tool.output, *["--overwrite"] * is_corrected)
    assert tool.report()["parts_reused"] == (0 if is_corrected else 2)
    assert digest_in(tool.output) == digest
    assert not list(tool.output.rglob("*.partial"))


@pytest.mark.parametrize("first_is_old", [True, False])
def test_the_two_versions_keep_each_other_out(release, tool, large, first_is_old):
    programs = [release, PROGRAM] if first_is_old else [PROGRAM, release]
    arguments = tool.convert_arguments(large.path)
    with subprocess.Popen([*faults(read_ms=1000), programs[0], *arguments]) as first:
        wait_until(is_writing(tool))
        second = run(programs[1], tool, *arguments)
        first.terminate()
    assert "is in use by another job" in second.stderr
    assert not list(tool.output.glob(".lock*"))
