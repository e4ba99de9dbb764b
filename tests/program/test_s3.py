"""Inputs, datasets and exports on a real S3 server. TOKENMILL_S3_SERVER=minio picks another."""

import contextlib
import json
import os
import random
import signal
import sys
import tarfile
import time
from collections import Counter
from unittest import mock

import pyarrow
import pyarrow.parquet
import pytest
from byte_tool import CASES
from curating import Writer
from harness import MIB, Tool, descendants, only_complaint, wait_until
from loopback.isolation import ACCESS_KEY, SECRET_KEY, only_loopback
from loopback.proxy import FAULTS, proxy_to
from loopback.s3_servers import BUCKET, s3_server
from reader import digest_in, ids_in
from remote import RemoteTool, files_in
from remote_corpora import FORMS, lines_of, write_forms

import tokenmill

pytestmark = pytest.mark.s3


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    folder = tmp_path_factory.mktemp("s3")
    kind = os.environ.get("TOKENMILL_S3_SERVER", "seaweedfs")
    with only_loopback(), s3_server(kind, folder) as server:
        yield server
    Tool(folder, None).clean_up()


@pytest.fixture
def proxy(s3):
    with proxy_to(s3.port) as made:
        yield made


@pytest.fixture
def remote(tool, tmp_path, model, proxy):
    """Its output is on S3, under the prefix `key`."""
    made = RemoteTool(tool.folder / "remote", model, proxy.url)
    made.key = f"out {tmp_path.name}"
    made.output = f"s3://{BUCKET}/{made.key}"
    return made


@pytest.fixture(scope="module")
def forms(tmp_path_factory, texts):
    return write_forms(tmp_path_factory.mktemp("forms"), texts)


@pytest.fixture(scope="module")
def large_url(s3, large):
    return s3.put("large.jsonl", large.path.read_bytes())


def failure(tool, *arguments, **options):
    return tool.convert(*arguments, status=1, **options).stderr.splitlines()[-1]


@pytest.mark.parametrize("form", FORMS)
def test_s3_gives_the_digest_of_the_disk(tool, remote, s3, forms, corpus, form):
    tool.convert(corpus)
    url = s3.put_folder(forms / form, f"forms/{form}")
    for ranks in (None, 3):
        remote.output = f"s3://{BUCKET}/{remote.key}/{ranks}"
        assert remote.digest(url, ranks=ranks) == digest_in(tool.output)
    remote.verify("--against-input", "--sample=5")
    copy = s3.get_folder(f"{remote.key}/3", remote.folder / "copy")
    assert digest_in(copy) == digest_in(tool.output)
    assert not list(remote.scratch.glob("tokenmill-*"))


def test_patterns_markers_hidden_files_and_the_output_inside(remote, s3):
    for name in ("a.jsonl", "b/c.jsonl", "b/d.txt", ".cache/e.jsonl"):
        s3.put(f"tree/{name}", b"in " + name.encode() if ".txt" in name else lines_of([name]))
    s3.put("tree/empty/", b"")
    s3.put("tree/_SUCCESS", b"")
    s3.put("tree2/other.jsonl", lines_of(["beside it"]))

    def files(*arguments):
        remote.digest(*arguments)
        report = json.loads(remote.run("inspect", remote.output, "--json").stdout)
        return sorted(source["name"].partition("tree/")[2] for source in report["sources"])

    assert files(f"s3://{BUCKET}/tree/**/*.jsonl") == ["a.jsonl", "b/c.jsonl"]
    assert files(f"s3://{BUCKET}/tree/", "--exclude=b") == ["a.jsonl"]
    remote.output = f"s3://{BUCKET}/tree/tokens"
    assert files(f"s3://{BUCKET}/tree") == ["a.jsonl", "b/c.jsonl", "b/d.txt"]
    assert "nothing is left to do" in remote.convert(f"s3://{BUCKET}/tree").stderr


def test_a_tokenizer_on_s3(tool, remote, s3, corpus):
    tool.convert(corpus)
    url = s3.put(f"model/{tool.model.name}", tool.model.read_bytes())
    for remote.model in (url, url.rpartition("/")[0]):
        assert remote.digest(corpus) == digest_in(tool.output)


def test_estimate_needs_few_requests(tool, remote, proxy, s3, large):
    tool.convert(large.path)
    url = s3.put("huge.jsonl", large.path.read_bytes() * 10)
    figures = json.loads(remote.run("estimate", url, "--tokenizer", tool.model, "--json").stdout)
    assert not figures["is_complete"]
    assert figures["tokens"] == pytest.approx(10 * tool.report()["tokens"], rel=0.02)
    assert len(proxy.requests) < 600


def test_a_tenth_of_the_requests_fail(remote, proxy, s3, forms, tool, corpus, large, large_url):
    tool.convert(corpus)
    proxy.fault_share = 0.1
    for form in FORMS[:3]:
        url = s3.put_folder(forms / form, f"faulty/{form}")
        assert remote.digest(url, "--damaged-files=salvage", ranks=3) == digest_in(tool.output)
    assert remote.digest(large_url, "--part-size=200K", ranks=2) == large.digest
    remote.verify()
    assert Counter(request.fault for request in proxy.requests).keys() == {"", *FAULTS}


def test_a_transfer_that_keeps_failing_is_no_damaged_file(remote, proxy, large_url):
    def refuse(request):
        if "large.jsonl" in request.path and not request.range.startswith("bytes=0-"):
            request.fault = "403"

    proxy.before = refuse
    message = failure(remote, large_url, "--damaged-files=salvage", "--bad-records=skip")
    assert f"cannot read {large_url}: HTTP 403" in message


def test_an_object_that_changes_fails_the_job(remote, proxy, s3, large):
    content = large.path.read_bytes()
    url = s3.put("changing.jsonl", content)

    def change(request):
        if request.method == "PUT" and "shards/" in request.path:
            s3.put("changing.jsonl", content.replace(b"eta", b"ate"))

    proxy.before = change
    assert f"{url} changed while it was being read" in failure(remote, url, "--part-size=500K")
    proxy.before = lambda _: None
    assert "has changed, and is done again" in remote.convert(url).stderr
    remote.verify("--against-input")


def test_only_the_needed_bytes_are_fetched(remote, proxy, s3, large, large_url):
    remote.output = remote.folder / "dataset"
    remote.convert(large_url, ranks=2)
    assert 1 <= proxy.bytes_sent("large.jsonl") / large.path.stat().st_size < 1.1

    texts = [json.loads(line)["text"] for line in large.path.open()]
    generator = random.Random(1)
    columns = {"before": [generator.randbytes(500) for _ in texts], "text": texts}
    path = remote.folder / "wide.parquet"
    table = pyarrow.table(columns | {"after": columns["before"]})
    pyarrow.parquet.write_table(table, path, row_group_size=500, compression="none")
    metadata = pyarrow.parquet.read_metadata(path)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    needed = sum(group.column(1).total_compressed_size for group in groups)
    assert remote.digest(s3.put("wide.parquet", path.read_bytes())) == large.digest
    assert 1 <= proxy.bytes_sent("wide.parquet") / needed < 1.1


def kill_and_resume(remote, proxy, s3, large, url, kills):
    generator = random.Random(kills)
    proxy.delay = 0.005
    for round_number in range(-(-kills // 5)):
        key = f"{remote.key}/{round_number}"
        remote.output = f"s3://{BUCKET}/{key}"
        for _ in range(5):
            last = len(proxy.requests) + generator.randrange(3, 90)
            ranks = generator.choice([None, None, 3])
            with remote.converting(url, "--part-size=100K", ranks=ranks) as job:
                wait_until(lambda j=job, n=last: len(proxy.requests) >= n or j.poll() is not None)
                kill_all(job)
            if s3.keys(f"{key}/index.h5"):
                remote.verify()
        assert remote.digest(url, ranks=2) == large.digest
        assert digest_in(s3.get_folder(key, remote.folder / key)) == large.digest
        assert not list(remote.scratch.glob("tokenmill-*/*.h5"))


def kill_all(job):
    for process in [*descendants(job.pid), job.pid]:
        with contextlib.suppress(ProcessLookupError):
            os.kill(process, signal.SIGKILL)
    job.communicate()


def test_kills(remote, proxy, s3, large, large_url):
    kill_and_resume(remote, proxy, s3, large, large_url, 5)


@pytest.mark.long
def test_fifty_kills_with_faults(remote, proxy, s3, large, large_url):
    proxy.fault_share, proxy.faults = 0.1, tuple(set(FAULTS) - {"stall"})
    kill_and_resume(remote, proxy, s3, large, large_url, 50)


def test_a_resume_does_not_fetch_the_ids_again(remote, proxy, s3, large, large_url):
    remote.convert(large_url, "--part-size=2M")
    s3.client.delete_object(Bucket=BUCKET, Key=f"{remote.key}/index.h5")
    size = sum(len(s3.get(key)) for key in s3.keys(f"{remote.key}/shards/"))
    proxy.requests.clear()
    assert remote.digest(large_url) == large.digest
    assert proxy.bytes_sent("shards/") < size / 4
    assert proxy.bytes_sent("large.jsonl") < MIB / 4


def test_a_replaced_shard_is_found_and_mended(remote, s3, large, large_url):
    remote.convert(large_url, "--part-size=2M")
    key = s3.keys(f"{remote.key}/shards/")[1]
    content = bytearray(s3.get(key))
    content[9000] ^= 1
    s3.put(key, bytes(content))
    assert f"s3://{BUCKET}/{key} is damaged" in remote.verify(status=1).stderr
    assert remote.digest(large_url) == large.digest
    remote.verify()


def test_a_second_job_is_refused_and_a_stopped_one_is_taken_over(
    remote, proxy, s3, large, large_url
):
    remote.settings["TOKENMILL_LEASE_SECONDS"] = "3"
    proxy.before = lambda request: time.sleep(0.2 if "shards/0" in request.path else 0)
    with remote.converting(large_url, "--part-size=30K") as first:
        wait_until(lambda: s3.keys(f"{remote.key}/shards/"))
        assert f"in use by another job, process {first.pid} on" in failure(remote, large_url)
        first.send_signal(signal.SIGSTOP)
        proxy.before = lambda _: None
        assert remote.digest(large_url) == large.digest
        first.send_signal(signal.SIGCONT)
        assert "another job" in first.communicate()[1].splitlines()[-1]
        assert first.returncode == 1
    assert remote.digest(large_url) == large.digest
    remote.verify()


def test_a_stop_request_ends_a_stalled_job_and_frees_the_lease(remote, proxy, s3, large_url):
    def stall(request):
        if "large.jsonl" in request.path and s3.keys(f"{remote.key}/job.jsonl"):
            request.fault = "stall"

    proxy.before, remote.settings["TOKENMILL_STALL_SECONDS"] = stall, "600"
    with remote.converting(large_url) as job:
        wait_until(lambda: any(request.fault for request in proxy.requests))
        job.terminate()
        assert "stopped early" in job.communicate(timeout=60)[1]
        assert job.returncode == 75


def test_a_server_that_ignores_conditional_writes_is_only_read(s3, tmp_path, model, large):
    with s3_server("rclone", tmp_path / "rclone") as server:
        tool = RemoteTool(tmp_path, model, server.url)
        url = server.put("large.jsonl", large.path.read_bytes())
        assert tool.digest(url) == large.digest
        tool.output = f"s3://{BUCKET}/out"
        assert "ignores conditional writes" in failure(tool, url)
        assert server.keys("out/") == ["out/.lock"]


def test_scratch_holds_two_shards_and_large_ones_go_in_parts(remote, proxy, s3, large):
    (path := remote.folder / "huge.jsonl").write_bytes(large.path.read_bytes() * 16)
    scratch, counts = remote.folder / "scratch", []
    proxy.before = lambda _: counts.append(len(list(scratch.glob("*/*"))))
    s3.client.create_multipart_upload(Bucket=BUCKET, Key=f"{remote.key}/shards/left.h5")
    done = remote.convert(path, "--part-size=110M", "--scratch", scratch, "--memory-limit=100M")
    assert f"up to two shards of each rank wait in {scratch}" in done.stderr
    assert any("partNumber=2" in request.path for request in proxy.requests)
    assert 1 <= max(counts) <= 2
    assert not list(scratch.iterdir())
    assert not s3.client.list_multipart_uploads(Bucket=BUCKET, Prefix=remote.key).get("Uploads")
    assert json.loads(s3.get(f"{remote.key}/report.json"))["peak_memory_bytes"] < 100 * MIB
    remote.verify(ranks=2)


@pytest.mark.parametrize("compression", ["none", "gzip"])
def test_exports_are_those_of_the_disk(tool, remote, proxy, s3, large, compression):
    (path := tool.folder / "huge.jsonl").write_bytes(large.path.read_bytes() * 8)
    tool.convert(path)
    remote.convert(path, "--compression", compression, "--part-size=16M")
    proxy.fault_share, proxy.faults = 0.05, ("lose", "cut", "503")
    for name, ranks, *flags in (
        ("a/m", 5, "--to=megatron", "--shuffle"),
        ("b/m", None, "--to=megatron", "--split=validation"),
        ("c", 2, "--to=cerebras", "--file-size=5M"),
        ("d", 3, "--to=raw", "--file-size=5M", "--tokens=9M", "--shuffle"),
        ("e", None, "--to=parquet", "--split=validation", "--split-by=content"),
    ):
        tool.run("export", tool.output, "-o", f"local/{name}", *flags)
        url = f"{remote.output}-exports/{name}"
        remote.run("export", remote.output, "-o", url, *flags, ranks=ranks)
        assert (
            "--overwrite" in remote.run("export", tool.output, "-o", url, *flags, status=1).stderr
        )
    exported = files_in(s3.get_folder(f"{remote.key}-exports", tool.folder / "fetched"))
    kept = {name: content for name, content in exported.items() if not name.endswith(".lock")}
    local = files_in(tool.folder / "local")
    for name in [name for name in local if name.endswith(".export.json")]:
        assert json.loads(kept.pop(name))["files"] == json.loads(local.pop(name))["files"]
    assert kept.keys() == local.keys()
    assert [name for name in kept if kept[name] != local[name]] == []
    places = ((remote, f"{remote.output}-exports"), (tool, "local"))
    traces = [own.run("inspect", f"{place}/a/m", "--document", 99).stdout for own, place in places]
    assert traces[0].replace(remote.output, str(tool.output)) == traces[1]


def test_inspect_merge_and_the_lists_of_records(tool, remote, s3):
    url = s3.put("mixed.jsonl", lines_of(["one", ""]) + b"broken\n" + lines_of(["two"]))
    remote.convert(url, "--bad-records=skip")
    shown = remote.run("inspect", remote.output, "--document=1").stdout
    assert f"{url}" in shown
    assert "two" in shown
    assert json.loads(s3.get(s3.keys(f"{remote.key}/rejected/")[0]))["file"] == url
    remote.run("merge", remote.output, remote.output, "-o", f"{remote.output}-twice")
    assert "4 documents" in remote.run("verify", f"{remote.output}-twice").stdout


def test_curate_gives_the_dataset_of_the_disk(tool, remote, proxy, s3):
    texts = Writer(1).corpus(1500)
    corpus = s3.put("copies.jsonl", lines_of(texts) + b"broken\n")
    items = s3.put("items.jsonl", lines_of(texts[:20]))
    remote.convert(corpus, "--part-size=100K", "--bad-records=skip", "--keep-field=_path")
    s3.get_folder(remote.key, tool.output)
    (tool.folder / "items.jsonl").write_bytes(lines_of(texts[:20]))
    tool.run("curate", tool.output, "--dedup=near", "--benchmark=items.jsonl", "-o", "local")
    url, steps = f"{remote.output}-curated", ("--dedup=near", "--benchmark", items)

    remote.run("curate", remote.output, *steps, "-o", "fetched")
    remote.run("curate", tool.output, *steps, "-o", url, "--dry-run")
    proxy.fault_share, proxy.faults = 0.05, ("lose", "cut", "503")
    remote.run("curate", remote.output, *steps, "-o", url, ranks=3)
    s3.client.delete_object(Bucket=BUCKET, Key=s3.keys(f"{remote.key}-curated/shards/")[1])
    remote.run("curate", remote.output, *steps, "-o", url)
    assert "nothing is left to do" in remote.run("curate", tool.output, *steps, "-o", url).stderr
    remote.run("verify", url)
    copy = s3.get_folder(f"{remote.key}-curated", remote.folder / "copy")
    assert ids_in(copy) == ids_in(remote.folder / "fetched") == ids_in(tool.folder / "local")
    assert not list(remote.scratch.glob("tokenmill-*"))
    same = remote.run("curate", url, "--dedup=exact", "-o", f"{url}/", "--overwrite", status=1)
    assert "both read and the output" in same.stderr


def test_credentials_from_a_profile_and_from_a_process(remote, large_url, large):
    del remote.settings["AWS_ACCESS_KEY_ID"], remote.settings["AWS_SECRET_ACCESS_KEY"]
    assert "no AWS credentials" in failure(remote, large_url)
    assert "HTTP 403" in (message := failure(remote, large_url, "--no-sign-request"))
    assert "no credentials (--no-sign-request)" in message

    keys = {"Version": 1, "AccessKeyId": ACCESS_KEY, "SecretAccessKey": SECRET_KEY}
    (script := remote.folder / "keys.py").write_text(f"print({json.dumps(keys)!r})")
    (config := remote.folder / "config").write_text(
        f"[profile process]\ncredential_process = {sys.executable} {script}\n"
    )
    (credentials := remote.folder / "credentials").write_text(
        f"[keys]\naws_access_key_id = {ACCESS_KEY}\naws_secret_access_key = {SECRET_KEY}\n"
        f"[wrong]\naws_access_key_id = {ACCESS_KEY}\naws_secret_access_key = not-it\n"
    )
    remote.settings |= {"AWS_CONFIG_FILE": config, "AWS_SHARED_CREDENTIALS_FILE": credentials}
    for profile in ("keys", "process"):
        remote.settings["AWS_PROFILE"] = profile
        remote.output += profile
        assert remote.digest(large_url, "--memory-limit=128M") == large.digest
    remote.settings["AWS_PROFILE"] = "wrong"
    message = failure(remote, large_url)
    assert 'the profile "wrong"' in message
    assert "not-it" not in message


def test_errors_name_the_url_the_status_and_the_credentials(remote, proxy, large_url):
    for url in (f"s3://{BUCKET}/missing", "s3://no-such-bucket/a.jsonl"):
        message = only_complaint(remote.convert(url, status=1, ranks=2).stderr)
        assert all(word in message for word in (url, "HTTP 404", proxy.url, "AWS_ACCESS_KEY_ID"))
    remote.settings["AWS_SECRET_ACCESS_KEY"] = "wrong-secret"
    message = failure(remote, large_url)
    assert "HTTP 403 (SignatureDoesNotMatch)" in message
    assert "wrong-secret" not in message
    remote.settings["AWS_ENDPOINT_URL"] = "http://127.0.0.1:9"
    assert "from http://127.0.0.1:9" in failure(remote, large_url)
    assert "gs:// is not supported" in failure(remote, "gs://bucket/a", "-o", "local")


def test_the_limit_that_a_refusal_names_is_enough(remote, large, large_url):
    message = failure(remote, large_url, "--memory-limit=40M")
    limit = message.split()[-3]
    assert remote.digest(large_url, "--memory-limit", limit) == large.digest
    assert (
        json.loads(remote.run("inspect", remote.output, "--json").stdout)["peak_memory_bytes"]
        < int(limit[:-1]) * MIB
    )


@pytest.fixture
def python_settings(remote):
    tokenmill._s3._client_of.cache_clear()
    with mock.patch.dict(os.environ, remote.settings, clear=True):
        yield


@pytest.mark.usefixtures("python_settings")
def test_python_reads_through_a_bounded_cache(tool, remote, proxy, large, large_url):
    with pytest.raises(tokenmill.DatasetError, match="not a dataset"):
        tokenmill.open(remote.output)
    tool.convert(large.path)
    remote.convert(large_url, "--part-size=500K")
    cache, expected = remote.folder / "cache", ids_in(tool.output)
    with pytest.raises(ValueError, match="raise cache_bytes"):
        tokenmill.open(remote.output, cache_dir=cache, cache_bytes=1000)
    dataset = tokenmill.open(remote.output, cache_dir=cache, cache_bytes=MIB // 2, verify=True)
    proxy.requests.clear()
    for number, ids in enumerate(expected):
        assert dataset[number].tolist() == ids
        if number % 200 == 0:
            assert sum(path.stat().st_size for path in cache.glob("*/shards/*")) <= MIB // 2
    assert len(dataset._store) < 8
    fetched = Counter(request.path for request in proxy.requests if request.method == "GET")
    assert set(fetched.values()) == {1}
    assert dataset.document(0).origin.file == large_url
    assert (dataset.folder / "tokenizer/tokenizer.model").read_bytes() == tool.model.read_bytes()


@pytest.mark.usefixtures("python_settings")
def test_images_in_a_remote_input_are_copied_into_a_remote_dataset(remote, s3):
    remote.model = CASES / "tok"
    path = CASES / "image-bytes/webdataset.tar"
    url = s3.put("webdataset.tar", path.read_bytes())
    assert "--copy-media" in failure(remote, url, "--template=qwen2_vl")
    remote.digest(url, "--template=qwen2_vl", "--copy-media")
    remote.verify()
    (image,) = tokenmill.open(remote.output).document(0).media
    with tarfile.open(path) as archive:
        assert image.read() == archive.extractfile("0.jpg").read()
