"""datatrove's MinHash and the sketch libraries, each in a process of its own."""

import json
import os
import struct
import sys
import time
import timeit
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy
import pyarrow

from .peers import ONE_THREAD
from .program import BUILD, timed
from .shingles import list_shingles

ROWS = 112
MINHASH_LOOP = BUILD / "minhash_loop"


def texts_in(corpus: Path) -> list[str]:
    with corpus.open(encoding="utf-8") as lines:
        return [json.loads(line)["text"] for line in lines]


def run_datatrove(corpus: Path, seed: int, work: Path) -> dict[str, Any]:
    """The four stages as FineWeb runs them, timed without imports and without loading spaCy."""
    dedup = import_module("datatrove.pipeline.dedup.minhash")
    config = dedup.MinhashConfig(seed=seed)
    reader = import_module("datatrove.pipeline.readers").JsonlReader(
        str(corpus.parent), glob_pattern=corpus.name, recursive=False
    )
    writers = import_module("datatrove.pipeline.writers")
    writer = writers.JsonlWriter(f"{work}/kept", compression=None)
    signatures = dedup.MinhashDedupSignature(f"{work}/signatures", config)
    signatures.get_shingles("This sentence makes it load spaCy.")

    start = time.perf_counter()
    signatures.run(reader.run())
    buckets = dedup.MinhashDedupBuckets(f"{work}/signatures", f"{work}/pairs", config=config)
    for bucket in range(config.num_buckets):
        buckets.run(None, bucket, config.num_buckets)
    dedup.MinhashDedupCluster(f"{work}/pairs", f"{work}/gone", config, save_cluster_id=True).run()
    for _ in writer.run(dedup.MinhashDedupFilter(f"{work}/gone").run(reader.run())):
        pass
    seconds = time.perf_counter() - start

    def rows(pattern: str, layout: str) -> list[Any]:
        content = b"".join(path.read_bytes() for path in work.glob(pattern))
        return list(struct.iter_unpack(layout, content))

    removed = {document for (document,) in rows("gone/*.remove", "<I")}
    clusters = dict(rows("gone/*.clusters", "<2I"))
    keepers = {
        cluster: document for document, cluster in clusters.items() if document not in removed
    }
    return {"seconds": seconds, "kept": [(d, keepers[clusters[d]]) for d in removed]}


def run_libraries(corpus: Path, runs: int, work: Path) -> dict[str, Any]:
    """The seconds of each library's batch call alone, by what it is given."""
    texts = texts_in(corpus)
    shingles = [some for some in map(list_shingles, texts) if some]
    starts = numpy.cumsum([0, *map(len, shingles)]).astype(numpy.uint64)
    hashes = numpy.array([hash(each) for some in shingles for each in some]).view(numpy.uint64)
    calls: dict[str, dict[str, Callable[[], object]]] = {"text": {}, "strings": {}, "hashes": {}}
    if find_spec("dupekit"):
        dupekit, batch = import_module("dupekit"), pyarrow.record_batch({"text": texts})
        step = dupekit.Transformation
        # It has only shingles of characters, and 24 of them are about five words.
        steps = [step.CleanText("text", "clean"), step.MinHash("clean", "sketch", ROWS, 24, 1)]
        calls["text"]["dupekit"] = lambda: dupekit.transform(batch, steps)
    if find_spec("FastSketchLSH"):
        fast = import_module("FastSketchLSH").FastSimilaritySketch(128)  # A power of two.
        calls["strings"]["FastSketchLSH"] = lambda: fast.batch(shingles, num_threads=1)
        calls["hashes"]["FastSketchLSH"] = lambda: fast.batch_csr(hashes, starts, True, 1)
    rensa = import_module("rensa").RMinHash
    calls["strings"]["rensa"] = lambda: rensa.digest_matrix_from_token_sets(shingles, ROWS, 1)
    calls["hashes"]["rensa"] = lambda: rensa.digest_matrix_from_flat_token_hashes(
        hashes, starts, ROWS, 1
    )
    seconds = {
        given: {
            name: min(timeit.repeat(call, number=1, repeat=runs)) for name, call in some.items()
        }
        for given, some in calls.items()
    }
    hashes.tofile(work / "hashes")
    starts.tofile(work / "starts")
    own = min(float(timed(MINHASH_LOOP, work / "hashes", work / "starts")[1]) for _ in range(runs))
    return {"shingles": len(hashes), "seconds": seconds, "minhash_loop": own}


JOBS = {"datatrove": run_datatrove, "sketches": run_libraries}


def run_peer(job: str, corpus: Path, number: int, folder: Path) -> dict[str, Any]:
    """`job` is also the folder under build/venv that it needs, and `number` its second argument."""
    paths = os.pathsep.join([str(BUILD / "venv" / job), str(Path(__file__).parents[1])])
    with TemporaryDirectory(dir=folder) as work:
        command = (sys.executable, "-m", __name__, job, corpus, str(number), work)
        _, answer = timed(*command, environment=os.environ | ONE_THREAD | {"PYTHONPATH": paths})
    return dict(json.loads(answer))


if __name__ == "__main__":
    print(json.dumps(JOBS[sys.argv[1]](Path(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4]))))
