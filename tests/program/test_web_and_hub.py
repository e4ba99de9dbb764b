"""Inputs from a web server and from the hub, and tokenizers from the hub."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pytest
from byte_tool import CASES
from loopback.isolation import only_loopback
from loopback.proxy import proxy_to
from reader import digest_in, read_dataset
from remote import RemoteTool, certificate_in, files_in, hub_server, web_site
from remote_corpora import FORMS, lines_of, write_forms
from tokenizers import Tokenizer

DATA = "hf://datasets/org/data"


@pytest.fixture
def remote(tmp_path, model):
    tool = RemoteTool(tmp_path, model)
    with only_loopback():
        yield tool
    tool.clean_up()


@pytest.fixture
def site(remote):
    remote.settings["CURL_CA_BUNDLE"], tls = certificate_in(remote.folder)
    with web_site(tls) as made:
        yield made


@pytest.fixture
def hub(remote):
    with hub_server() as made:
        remote.settings["HF_ENDPOINT"] = made.url
        yield made


@pytest.fixture(scope="module")
def forms(tmp_path_factory, texts):
    return write_forms(tmp_path_factory.mktemp("forms"), texts)


@pytest.mark.parametrize("form", FORMS)
def test_https_and_the_hub_give_the_digest_of_the_disk(remote, site, hub, forms, corpus, form):
    expected = remote.digest(corpus)
    site.files = files_in(forms / form)
    names = sorted(site.files, key=str.encode)
    (remote.folder / "urls").write_text("".join(f"{site.url}/{quote(name)}\n" for name in names))
    card = {"README.md": b"# A card\n", ".gitattributes": b"*.gz filter=lfs\n"}
    hub.commit("datasets/org/data", {f"data/{name}": site.files[name] for name in names} | card)
    for ranks in (None, 3):
        for argument in ("@urls", DATA if ranks else f"{DATA}/data/"):
            shutil.rmtree(remote.output)
            assert remote.digest(argument, ranks=ranks) == expected
    assert hub.count("/revision/") == 2


def test_the_test_hub_serves_the_real_client(remote, hub, forms):
    files = files_in(forms / "jsonl") | {f"small/{number}.txt": b"x" for number in range(120)}
    sha = hub.commit("datasets/org/data", files)
    hub.token = "hf_secret"
    script = """if True:
        import json, huggingface_hub as hf
        api, kind = hf.HfApi(), {"repo_type": "dataset"}
        tree = api.list_repo_tree("org/data", recursive=True, **kind)
        sizes = {entry.path: entry.size for entry in tree if hasattr(entry, "size")}
        paths = [hf.hf_hub_download("org/data", n, **kind) for n in ("a+b.jsonl", "small/7.txt")]
        try:
            api.dataset_info("org/data", revision="nowhere")
        except hf.errors.RevisionNotFoundError:
            print(json.dumps([api.dataset_info("org/data", revision="main").sha, sizes, paths]))
    """
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=remote.settings | {"HF_TOKEN": hub.token, "HF_HUB_DISABLE_TELEMETRY": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    commit, sizes, paths = json.loads(done.stdout)
    assert (commit, sizes) == (sha, {name: len(content) for name, content in files.items()})
    assert [Path(path).read_bytes() for path in paths] == [files["a+b.jsonl"], b"x"]


def test_a_signed_url_works_and_its_secrets_are_kept_nowhere(remote, site, large):
    site.files = {"a.jsonl": large.path.read_bytes(), "moved": "/a.jsonl?key=SECRET"}
    site.accepts = lambda handler: "key=SECRET" in handler.path
    signed = site.url.replace("://", "://user:SECRET@") + "/moved?key=SECRET"
    assert remote.digest(signed, ranks=2) == large.digest
    assert read_dataset(remote.output)[0].path == f"{site.url}/moved"
    assert not any(b"SECRET" in content for content in files_in(remote.output).values())
    site.accepts = lambda _: False
    stderr = remote.stderr + remote.convert(signed, status=1).stderr
    assert f"cannot read {site.url}/moved: HTTP 403" in stderr
    assert "SECRET" not in stderr + remote.convert("a", "-o", signed, status=2).stderr


def test_a_link_that_gives_a_web_page_is_refused(remote, site):
    site.files = {"download": b"<!DOCTYPE html>\n<title>Sign in</title>\n"}
    assert "it is a web page" in remote.convert(f"{site.url}/download", status=1).stderr
    remote.convert(f"{site.url}/download", "--format=text")
    assert len(read_dataset(remote.output)) == 2


def test_web_servers_that_are_refused(remote, site):
    site.files = {"a.jsonl": lines_of(["one"]), "plain": "http://127.0.0.1:9/a", "loop": "/loop"}
    assert "HTTP 404" in remote.refusal(f"{site.url}/b.jsonl")
    assert "not https" in remote.refusal(f"{site.url}/plain")
    assert "redirected over 10 times" in remote.refusal(f"{site.url}/loop")
    site.gives_ranges = False
    assert "does not give byte ranges" in remote.refusal(f"{site.url}/a.jsonl")
    del remote.settings["CURL_CA_BUNDLE"]
    assert "CURL_CA_BUNDLE" in remote.refusal(f"{site.url}/a.jsonl")


def test_a_change_is_seen_without_an_etag(remote, site):
    site.files, site.gives_etags = {"a.jsonl": lines_of(["one"])}, False
    remote.convert(f"{site.url}/a.jsonl")
    assert "nothing is left to do" in remote.convert(f"{site.url}/a.jsonl").stderr
    site.files["a.jsonl"] = lines_of(["two"])
    assert "has changed since" in remote.convert(f"{site.url}/a.jsonl", status=1).stderr


def test_the_token_stays_on_the_hub_and_a_file_is_resolved_once(remote, hub, large):
    hub.commit("datasets/org/data", {"a.jsonl": large.path.read_bytes()})
    hub.token = "hf_secret"
    message = remote.refusal(DATA)
    assert all(word in message for word in ("org/data", "HTTP 401 (GatedRepo)", "with no token"))
    (path := remote.folder / "home/.cache/huggingface/token").parent.mkdir(parents=True)
    path.write_text("hf_old\n")
    assert f"the token in {path}" in remote.refusal(DATA)
    remote.settings["HF_TOKEN"] = hub.token
    assert remote.digest(DATA, "--memory-limit=90M") == large.digest
    assert hub.count("/resolve/") == 1 < len(hub.storage.seen)
    assert not any("Authorization" in headers for _, headers in hub.storage.seen)
    for secret in (b"hf_secret", b"first-secret"):
        assert not any(secret in content for content in files_in(remote.output).values())


def test_an_expired_url_is_resolved_again_and_faults_are_retried(remote, hub, large):
    hub.commit("datasets/org/data", {"a.jsonl": large.path.read_bytes()})
    accepts = hub.storage.accepts

    def expire(handler):
        hub.signature = f"secret-{len(hub.storage.seen) > 3}"
        return accepts(handler) or len(hub.storage.seen) == 1

    hub.storage.accepts, hub.signature = expire, "secret-False"
    with proxy_to(hub.port) as proxy:
        remote.settings["HF_ENDPOINT"], proxy.fault_share = proxy.url, 0.4
        assert remote.digest(DATA, "--memory-limit=90M") == large.digest
    assert hub.count("/resolve/") >= 2


def test_revisions_and_a_resume_that_keeps_its_commit(remote, hub):
    first = hub.commit("datasets/org/data", {"a.jsonl": lines_of(["old"])})
    hub.commit("datasets/org/data", {"p/a.jsonl": lines_of(["x"])}, "refs/convert/parquet")
    old = remote.digest(DATA)
    assert read_dataset(remote.output)[0].path == f"{DATA}@{first}/a.jsonl"
    hub.commit("datasets/org/data", {"a.jsonl": lines_of(["new"]), "b.jsonl": lines_of(["more"])})
    for path in (remote.output / "index.h5", *remote.shards()):
        path.unlink()
    remote.convert(DATA)
    assert digest_in(remote.output) == old
    assert remote.digest(DATA) != old
    assert remote.digest(f"{DATA}@{first}/*.jsonl") == old
    for revision in ("refs/convert/parquet", "refs%2Fconvert%2Fparquet"):
        assert remote.digest(f"{DATA}@{revision}/p/a.jsonl") != old
    shutil.rmtree(remote.output)
    assert "RevisionNotFound" in remote.refusal(f"{DATA}@nowhere")
    assert "HTTP 404" in remote.refusal(f"{DATA}/nothing")
    assert "hf://datasets/ORG/NAME" in remote.refusal("hf://org/data")
    remote.settings["HF_HUB_OFFLINE"] = "1"
    assert "HF_HUB_OFFLINE" in remote.refusal(DATA)


def model_files():
    return files_in(CASES / "tok") | {"model.safetensors": b"w" * 9999, "onnx/config.json": b"{}"}


def test_a_tokenizer_is_downloaded_once_and_a_resume_keeps_its_commit(remote, hub, corpus):
    remote.model = CASES / "tok"
    expected = remote.digest(corpus)
    assert hub.seen == []
    shutil.rmtree(remote.output)
    hub.commit("models/org/tok", model_files())
    remote.model, remote.settings["HF_HUB_OFFLINE"] = "org/tok", "1"
    assert "unset HF_HUB_OFFLINE" in remote.refusal(corpus)
    del remote.settings["HF_HUB_OFFLINE"]
    assert remote.digest(corpus, ranks=2) == expected
    assert hub.count("/resolve/") == len(files_in(CASES / "tok"))
    hub.seen.clear()
    assert remote.digest(corpus) == expected
    assert hub.seen == []

    # As on a new machine, after the model has changed.
    hub.commit("models/org/tok", {"tokenizer.json": b"broken"})
    shutil.rmtree(remote.folder / "home/.cache")
    (remote.output / "index.h5").unlink()
    remote.convert(corpus)
    assert digest_in(remote.output) == expected


def test_a_host_with_no_cache_gets_the_tokenizer_from_rank_0(remote, hub, corpus):
    hub.commit("models/org/tok", model_files())
    remote.model = "org/tok"
    own_home = ["bash", "-c", 'HF_HOME=$HOME/$OMPI_COMM_WORLD_RANK exec "$@"', "-"]
    remote.convert(corpus, ranks=3, wrapper=own_home)
    assert hub.count("/resolve/") == len(files_in(CASES / "tok"))
    assert len(list(remote.folder.glob("home/*/assets/**/tokenizer.json"))) == 3


def test_wrong_names_of_tokenizers(remote, hub, corpus):
    hub.commit("models/org/weights", {"model.safetensors": b"w"})
    for remote.model, words in (("org/none", "RepoNotFound"), ("org/weights", "has no tokenizer")):
        assert words in remote.refusal(corpus)
    hub.seen.clear()
    for remote.model in ("home/typo", "./typo", "typo.json", "a/b/c"):
        assert remote.model in remote.refusal(corpus)
    assert hub.seen == []


@pytest.mark.usefixtures("real_data")
def test_gpt2_from_the_real_hub_and_then_offline(tool, corpus, texts):
    tool.model = "openai-community/gpt2"
    home = {"HF_HOME": str(tool.folder / "home"), "HF_HUB_CACHE": "", "HF_HUB_OFFLINE": ""}
    assert "downloaded the tokenizer" in tool.convert(corpus, environment=home).stderr
    library = Tokenizer.from_file(str(tool.output / "tokenizer/tokenizer.json"))
    expected = [[*library.encode(text).ids, 50256] for text in texts]
    assert [document.ids.tolist() for document in read_dataset(tool.output)] == expected
    shutil.rmtree(tool.output)
    tool.convert(corpus, environment=home | {"HF_HUB_OFFLINE": "1"})
    assert [document.ids.tolist() for document in read_dataset(tool.output)] == expected
