"""python -m tokenmill export. LLaMA-Factory itself reads it in test_python_trainers.py."""

import fcntl
import json
import resource
import shutil
import sys

import numpy as np
import pyarrow as pa
import pytest
import yaml
from chat_models import make_model
from chat_records import sharegpt, write_video
from harness import ROOT
from PIL import Image
from python_datasets import lists, made, permuted
from python_package import export
from reader import flip_bit

import tokenmill
from tokenmill.__main__ import main

NO_MEDIA = {"images": None, "videos": None, "audios": None}


def rows_in(folder):
    [file] = json.loads((folder / "state.json").read_text())["_data_files"]
    with pa.ipc.open_stream(folder / file["filename"]) as stream:
        return stream.read_all().to_pylist()


def columns_of(document, prefix=""):
    row = {"input_ids": document.ids.tolist(), "attention_mask": [1] * len(document.ids)}
    if document.mask is not None:
        row["labels"] = np.where(document.mask, document.ids.astype(int), -100).tolist()
    return {prefix + name: values for name, values in row.items()}


@pytest.fixture
def complaint(capsys):
    """The last message of an export that fails. It runs in this process, to save the imports."""

    def run(dataset, output, *flags, status=1):
        words = ["export", dataset, "--to", "llama-factory", "--output", output, *flags]
        with pytest.raises(SystemExit) as ended:
            sys.exit(main(list(map(str, words))))
        printed = capsys.readouterr()
        assert (ended.value.code, printed.out) == (status, "")
        return printed.err.splitlines()[-1]

    return run


def test_a_side_of_conversations_in_their_own_order(tmp_path_factory, tmp_path):
    folder, _, documents = made("chat", tmp_path_factory)
    output = tmp_path / 'no: "yaml" \\ #\n😀\x85'
    done = export(folder, output, "--split", "train", "--validation-share", 0.1, "--seed", 9)
    wanted = sorted(permuted(150, 9, 0)[15:])
    assert rows_in(output) == [columns_of(documents[n]) | NO_MEDIA for n in wanted]
    assert done.stdout == (output / "llama_factory.yaml").read_text()
    settings = {"stage": "sft", "dataset": "tokenmill", "template": "chatml"}
    assert yaml.safe_load(done.stdout) == settings | {"tokenized_path": str(output)}
    assert "was made without --max-length" in done.stderr


def test_shuffled_pairs(tmp_path_factory, tmp_path):
    folder, _, documents = made("preference", tmp_path_factory)
    export(folder, tmp_path, "--shuffle")
    assert rows_in(tmp_path) == [
        columns_of(documents[2 * k], "chosen_")
        | columns_of(documents[2 * k + 1], "rejected_")
        | NO_MEDIA
        for k in permuted(150, 0, 0)
    ]


@pytest.mark.parametrize("flags", [["--split=validation"], ["--split=train", "--shuffle"]])
def test_the_programs_exports_hold_the_same_documents(tool, tmp_path_factory, flags):
    folder, dataset, _ = made("text", tmp_path_factory)
    flags = [*flags, "--seed", 2**64 - 1, "--validation-share", 0.07]
    export(folder, tool.folder / "ours", *flags)
    tool.run("export", folder, "--to", "megatron", "--output", "theirs", *flags)
    ours = [row["input_ids"] for row in rows_in(tool.folder / "ours")]
    theirs = np.fromfile(tool.folder / "theirs.bin", np.uint16)
    assert np.array_equal(np.concatenate(ours), theirs)
    train, validation = map(lists, dataset.split(0.07, 2**64 - 1))
    assert ours == train if "--shuffle" in flags else sorted(ours) == sorted(validation)


def test_media_and_their_limits(tool, complaint):
    media = tool.folder / "media"
    media.mkdir()
    Image.new("RGB", (60, 60)).save(media / "a.png")
    write_video(media / "a.mp4", (64, 64), frames=4, rate=2)
    records = [
        sharegpt("human: <video><image>", "gpt: a", videos=[video], images=["a.png"])
        for video in (["a.png", "a.png"], "a.mp4")
    ]
    flags = ["--tokenizer", make_model(tool.folder / "model", "qwen2_vl"), "--template=qwen2_vl"]
    flags += ["--max-length=900", "--image-max-pixels=5000", "--video-max-frames=6"]
    for name, some in (("frames", records[:1]), ("both", records)):
        (media / f"{name}.json").write_text(json.dumps(some))
        tool.convert(f"media/{name}.json", *flags, "--output", name)
    output = tool.folder / "export"
    assert "both video files and videos given as frames" in complaint(tool.folder / "both", output)

    moved = media.rename(tool.folder / "moved")
    assert f"needs {media}/a.png" in complaint(tool.folder / "frames", output)
    done = export("frames", "export", "--media-dir", "moved", cwd=tool.folder)
    [row] = rows_in(output)
    assert (row["images"], row["videos"]) == ([f"{moved}/a.png"], [[f"{moved}/a.png"] * 2])
    wanted = {"template": "qwen2_vl", "cutoff_len": 900, "image_max_pixels": 5000}
    wanted |= {"video_maxlen": 6, "video_fps": 2.0, "tokenized_path": str(output)}
    assert wanted.items() <= yaml.safe_load(done.stdout).items()
    assert "warning" not in done.stderr


def test_a_failure_leaves_no_export_and_spares_other_files(tmp_path_factory, tmp_path, complaint):
    source = made("text", tmp_path_factory).folder
    folder, output = shutil.copytree(source, tmp_path / "dataset"), tmp_path / "export"
    assert "no export's" in complaint(folder, folder, "--overwrite")
    export(folder, output)
    (output / "notes").write_text("mine")
    assert "give --overwrite" in complaint(folder, output)
    with (output / ".tokenmill-export").open() as mark:
        fcntl.flock(mark, fcntl.LOCK_EX)
        assert "another export is writing" in complaint(folder, output, "--overwrite")
    assert len(rows_in(output)) == len(tokenmill.open(folder))

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    done = export(folder, output, "--overwrite", status=1, preexec_fn=small_files)
    assert done.stderr.endswith(f"cannot write {output}: File too large\n")
    last = max(folder.glob("shards/*.h5"))
    flip_bit(last, "data")
    assert f"{last} is damaged" in complaint(folder, output)
    assert {path.name for path in output.iterdir()} == {".tokenmill-export", "notes"}


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--to", "megatron"], 2, "tokenmill export --to megatron"),
        (["--split", "train", "--validation-share", "nan"], 2, "from 0 to 1"),
        (["--validation-share", "0.1"], 2, "needs --split"),
        (["--split", "train", "--validation-share", "0.9"], 1, "gets none of the 3 documents"),
    ],
)
def test_wrong_options(tmp_path, complaint, flags, status, message):
    folder = ROOT / "tests/datasets/v1/text"
    assert message in complaint(folder, tmp_path / "export", *flags, status=status)
    assert not (tmp_path / "export").exists()
