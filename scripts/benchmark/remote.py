"""Reading and writing S3, beside a local file and beside datatrove, with a server on loopback."""

import json
import os
import shutil
import sys
from pathlib import Path

from loopback.isolation import clean_environment, only_loopback
from loopback.proxy import proxy_to
from loopback.s3_servers import BUCKET, S3Server, s3_server

from . import targets
from .corpora import sample_of, sync_file, warm, write_one_document
from .output import against, figure, mib, show_table
from .peers import ONE_THREAD
from .program import BUILD, PROGRAM, timed

DELAY = 0.03
PEER_BYTES = 20_000_000

DATATROVE = """
import sys, time
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.tokens import DocumentTokenizer
corpus, output, tokenizer = sys.argv[1:]
start = time.perf_counter()
step = DocumentTokenizer(output, local_working_dir="work", tokenizer_name_or_path=tokenizer,
                         shuffle_documents=False)
LocalPipelineExecutor([JsonlReader(corpus), step], logging_dir="logs", skip_completed=False).run()
print(time.perf_counter() - start)
"""


def write_repeated(corpus: Path, size: int, target: Path) -> Path:
    with target.open("wb") as whole:
        while whole.tell() < size:
            with corpus.open("rb") as part:
                shutil.copyfileobj(part, whole)
    sync_file(target)
    return target


def upload(server: S3Server, path: Path) -> str:
    with path.open("rb") as content:
        return server.put(f"{path.stem}/{path.name}", content).rpartition("/")[0]


class Jobs:
    """Runs of one rank, which must all give the digest of the first on the same corpus."""

    def __init__(self, model: Path, folder: Path, server: S3Server) -> None:
        self.model, self.folder, self.server = model, folder, server
        self.digests: dict[str, str] = {}
        self.peak = 0

    def run(self, corpus: str, endpoint: str, to_s3: bool = False) -> float:
        output = f"s3://{BUCKET}/dataset" if to_s3 else str(self.folder / "dataset")
        settings = clean_environment(self.folder / "home", endpoint)
        flags = (f"--tokenizer={self.model}", f"--memory-limit={targets.TIGHT_LIMIT}")
        seconds, _ = timed(PROGRAM, "convert", corpus, "-o", output, *flags, environment=settings)
        report = json.loads(timed(PROGRAM, "inspect", output, "--json", environment=settings)[1])
        if self.digests.setdefault(Path(corpus).stem, report["digest"]) != report["digest"]:
            raise SystemExit(f"{corpus} gives another digest")
        self.peak = max(self.peak, report["peak_memory_bytes"])
        shutil.rmtree(self.folder / "dataset", ignore_errors=True)
        for key in self.server.keys("dataset/"):
            self.server.client.delete_object(Bucket=BUCKET, Key=key)
        return seconds

    def run_datatrove(self, corpus: str) -> float:
        settings = clean_environment(self.folder / "home", self.server.url) | ONE_THREAD
        settings["PYTHONPATH"] = os.pathsep.join(
            str(BUILD / "venv" / name) for name in ("datatrove", "s3fs")
        )
        command = (sys.executable, "-c", DATATROVE, corpus, f"s3://{BUCKET}/peer", self.model)
        return float(timed(*command, environment=settings, folder=self.folder)[1])


def race_remote(corpus: Path, model: Path, size: int, runs: int, folder: Path) -> None:
    whole, tiny = write_repeated(corpus, size, folder / "whole.jsonl"), write_one_document(folder)
    sample, size = sample_of(corpus, PEER_BYTES, folder), whole.stat().st_size
    kind = os.environ.get("TOKENMILL_S3_SERVER", "seaweedfs")
    with only_loopback(), s3_server(kind, folder / "s3") as server:
        urls = upload(server, whole), upload(server, tiny)
        jobs = Jobs(model, folder, server)
        os.sync()
        warm(whole)
        with proxy_to(server.port) as proxy:
            proxy.delay = DELAY
            inputs = (str(whole), str(tiny), *urls)
            rounds = [[jobs.run(each, proxy.url) for each in inputs] for _ in range(runs)]
            best = [min(seconds) for seconds in zip(*rounds, strict=True)]
            local, delayed = best[0] - best[1], best[2] - best[3]
            fetched = proxy.bytes_sent("whole.jsonl") / runs / size
        both = min(jobs.run(urls[0], server.url, to_s3=True) for _ in range(runs))
        peer = jobs.run_datatrove(upload(server, sample)) - jobs.run_datatrove(urls[1])
    peer_speed = sample.stat().st_size / peer
    rows = [
        {"Job": "a local file, less start-up", "MB/s": figure(size / local / 1e6)},
        {
            "Job": f"from S3 with {DELAY * 1000:g} ms a request, less start-up",
            "MB/s": figure(size / delayed / 1e6),
            "Ratio": f"{local / delayed:.2f} of local; {fetched:.3f} of the bytes fetched",
            "Target": against(local / delayed, targets.OF_LOCAL_SPEED),
        },
        {"Job": "datatrove from S3 to S3, less start-up", "MB/s": figure(peer_speed / 1e6)},
        {
            "Job": "from S3 to S3, with start-up",
            "MB/s": figure(size / both / 1e6),
            "Ratio": f"{figure(size / both / peer_speed)} times datatrove",
            "Target": against(size / both / peer_speed, targets.OVER_DATATROVE_ON_S3),
        },
    ]
    show_table(
        f"One rank with {kind} on {size / 1e9:.1f} GB, best of {runs}; peak {mib(jobs.peak)} MiB:",
        rows,
    )
