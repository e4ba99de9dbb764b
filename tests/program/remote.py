"""The program in a clean environment, a web server, and a small Hugging Face hub."""

import hashlib
import json
import re
import ssl
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import parse_qs, quote, unquote, urlsplit

from harness import MPI_SETTINGS, PROGRAM, Tool
from loopback.isolation import clean_environment
from loopback.proxy import QuietHandler, serving


class RemoteTool(Tool):
    """`settings` is the whole environment of its commands."""

    def __init__(self, folder, model, endpoint="http://127.0.0.1:9"):
        super().__init__(folder, model)
        self.settings = clean_environment(folder / "home", endpoint) | MPI_SETTINGS
        self.settings["TOKENMILL_STALL_SECONDS"] = "1"
        self.scratch = folder / "home/tmp"

    def command(self, *arguments, ranks=None, wrapper=()):
        clean = ["env", "-i", *(f"{name}={value}" for name, value in self.settings.items())]
        launcher = ["mpirun", "--oversubscribe", "-n", ranks] if ranks else []
        return [str(word) for word in [*clean, *launcher, *wrapper, PROGRAM, *arguments]]

    def digest(self, *arguments, **options):
        """Of a conversion that replaces the output."""
        self.stderr = self.convert(*arguments, "--overwrite", **options).stderr
        return json.loads(self.run("inspect", self.output, "--json").stdout)["digest"]


def send_range(handler, content, headers):
    match = re.fullmatch(r"bytes=(\d+)-(\d*)", handler.headers.get("Range", ""))
    if not match:
        return handler.answer(200, content, headers)
    first, last = int(match[1]), min(int(match[2] or len(content)), len(content) - 1)
    if first >= len(content):
        return handler.answer(416)
    headers |= {"Content-Range": f"bytes {first}-{last}/{len(content)}"}
    return handler.answer(206, content[first : last + 1], headers)


@dataclass
class Site:
    url: str = ""
    files: dict = field(default_factory=dict)
    """Their content by path. A string is where the path redirects to."""
    seen: list = field(default_factory=list)
    gives_ranges: bool = True
    gives_etags: bool = True
    accepts: object = lambda handler: True


def certificate_in(folder):
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return certificate, context


@contextmanager
def web_site(tls=None):
    site = Site()

    class Handler(QuietHandler):
        def do_GET(self):
            site.seen.append((self.path, dict(self.headers)))
            content = site.files.get(unquote(urlsplit(self.path).path)[1:])
            if not site.accepts(self):
                return self.answer(403)
            if content is None:
                return self.answer(404)
            if isinstance(content, str):
                return self.answer(302, headers={"Location": content})
            if not site.gives_ranges:
                return self.answer(200, content)
            etag = {"ETag": f'"{hash(content)}"'} if site.gives_etags else {}
            return send_range(self, content, etag)

        do_HEAD = do_GET

    with serving(Handler, tls) as port:
        site.url = f"http{'s' if tls else ''}://127.0.0.1:{port}"
        yield site


class Hub:
    """Files over 1 KiB are redirected to another host, by a signed URL."""

    PAGE = 50

    def __init__(self, storage):
        self.storage, self.url, self.port = storage, "", 0
        self.commits, self.refs, self.seen = {}, {}, []
        self.token, self.signature = None, "first-secret"
        storage.accepts = lambda handler: handler.path.endswith(f"?signature={self.signature}")

    def commit(self, repository, files, ref="main"):
        """`repository` is datasets/ORG/NAME or models/ORG/NAME."""
        sha = hashlib.sha1(f"{repository} {len(self.commits)}".encode()).hexdigest()
        self.commits[sha] = files
        self.refs[repository, ref] = self.refs[repository, sha] = sha
        return sha

    def count(self, word):
        return sum(word in path for path in self.seen)

    def handle(self, handler):
        self.seen.append(handler.path)
        url = urlsplit(handler.path)
        pattern = r"/(?:api/)?(?:(datasets|models)/)?([^/]+/[^/]+)(?:/(\w+)/([^/]+)/?(.*))?"
        kind, name, verb, revision, path = re.fullmatch(pattern, url.path).groups("")
        repository, path = f"{kind or 'models'}/{name}", unquote(path)

        def refuse(status, code):
            return handler.answer(status, b'{"error": "no"}', {"X-Error-Code": code})

        if (repository, "main") not in self.refs:
            return refuse(401, "RepoNotFound")
        if self.token and handler.headers.get("Authorization") != f"Bearer {self.token}":
            return refuse(401, "GatedRepo")
        if not (sha := self.refs.get((repository, unquote(revision) or "main"))):
            return refuse(404, "RevisionNotFound")
        files = self.commits[sha]
        if verb == "resolve":
            return (
                self.resolve(handler, sha, path) if path in files else refuse(404, "EntryNotFound")
            )
        if verb != "tree":
            info = {"id": name, "sha": sha, "siblings": [{"rfilename": file} for file in files]}
            return handler.answer(200, json.dumps(info).encode())
        query = {key: values[0].lower() for key, values in parse_qs(url.query).items()}
        if not (entries := self.tree(files, path, query.get("recursive") == "true")):
            return refuse(404, "EntryNotFound")
        end, headers = int(query.get("cursor", 0)) + self.PAGE, {}
        if end < len(entries):
            page = f"{self.url}{url.path}?recursive={query.get('recursive')}&cursor={end}"
            headers["Link"] = f'<{page}>; rel="next"'
        return handler.answer(200, json.dumps(entries[end - self.PAGE : end]).encode(), headers)

    @staticmethod
    def tree(files, folder, is_recursive):
        prefix, entries = f"{folder}/" if folder else "", {}
        for path, content in files.items():
            parts = path.removeprefix(prefix).split("/") if path.startswith(prefix) else []
            for depth in range(1, len(parts) + 1 if is_recursive else min(len(parts), 1) + 1):
                is_file, name = depth == len(parts), prefix + "/".join(parts[:depth])
                entries[name] = {
                    "type": "file" if is_file else "directory",
                    "path": name,
                    "size": len(content) if is_file else 0,
                    "oid": hashlib.sha1(name.encode()).hexdigest(),
                }
        return list(reversed(entries.values()))

    def resolve(self, handler, sha, path):
        content = self.commits[sha][path]
        etag = f'"{hashlib.sha256(content).hexdigest()}"'
        if len(content) <= 1024:
            return send_range(handler, content, {"X-Repo-Commit": sha, "ETag": etag})
        self.storage.files[f"{sha}/{path}"] = content
        headers = {"X-Repo-Commit": sha, "X-Linked-Etag": etag, "X-Linked-Size": str(len(content))}
        headers["Location"] = f"{self.storage.url}/{sha}/{quote(path)}?signature={self.signature}"
        return handler.answer(302, headers=headers)


@contextmanager
def hub_server():
    with web_site() as storage:
        hub = Hub(storage)

        class Handler(QuietHandler):
            def do_GET(self):
                hub.handle(self)

            do_HEAD = do_GET

        with serving(Handler) as hub.port:
            hub.url = f"http://127.0.0.1:{hub.port}"
            yield hub


def files_in(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
