"""The command line of scripts/bench."""

import argparse
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from .corpora import RACED_BYTES, Corpus
from .models import FILES, Model
from .peers import PEERS
from .program import BUILD, CEILING, PROGRAM
from .targets import RACED_TOKENIZERS

DESCRIPTION = """Measures tokenmill's whole job on one pinned core, beside other libraries' encoding
alone. Prints Markdown, and saves the raw figures. Names of corpora and tokenizers stand for files
in $TOKENMILL_TEST_DATA. $TOKENMILL_PROGRAM and $TOKENMILL_CEILING replace those in build/."""
EXAMPLE = "One cell: scripts/bench zh --tokenizer qwen3 --peers gigatoken"

RIVALS = ["ceiling", *PEERS]
RACE_PARTS = ["race", "limit", "ranks", "uncut"]
SCALE_PARTS = ["large", "ranks", "files", "shards"]
CURATE_PARTS = ["speed", "sketches", "accuracy", "scale"]
# Source code is gathered when it is needed.
SOURCE_CODE = Corpus("code", Path("code"))


def size_in_bytes(text: str) -> int:
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?)([KMGT]?)", text)) or float(match[1]) == 0:
        raise argparse.ArgumentTypeError(f"{text} is not a size such as 512M or 28G")
    return max(1, int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " ")))


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def some_of(names: Iterable[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        chosen = [] if text == "none" else list(dict.fromkeys(text.split(",")))
        if unknown := set(chosen) - set(names):
            raise argparse.ArgumentTypeError(f"{min(unknown)} is not among {','.join(names)}")
        return chosen

    return parse


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=DESCRIPTION, epilog=EXAMPLE)
    add = parser.add_argument
    add("corpora", nargs="*", help=f'{", ".join(RACED_BYTES)}, or JSON Lines with a field "text"')
    add("--tokenizer", action="append", help=f"{', '.join(FILES)}, or a file; may be repeated")
    add(
        "--size",
        type=size_in_bytes,
        help="the most of each corpus to race (default: a few seconds' worth of a named one, all "
        "of a file); with --scale, that of the large file (default: 28G)",
    )
    add("--runs", type=count, default=3, help="runs of each contestant (default: 3)")
    add("--json", type=Path, help="for the raw figures (default: build/race.json or scale.json)")
    add("--headers", type=Path, default=Path("/usr/include"), help="where source code is taken")
    add("--tmpfs", type=Path, default=Path("/dev/shm"), help="a folder in memory")
    add("--disk", type=Path, default=BUILD, help="a folder on a real disk")

    add = parser.add_argument_group("the race").add_argument
    add(
        "--parts",
        type=some_of(RACE_PARTS),
        help=f"some of {','.join(RACE_PARTS)} (default: all, or only the race if corpora, "
        "tokenizers or peers are chosen); limit and ranks take the first corpus",
    )
    add(
        "--peers",
        type=some_of(RIVALS),
        help=f"none, or some of {','.join(RIVALS)} (default: all but gigatoken-*)",
    )
    add("--slow-runs", type=count, default=1, help="rounds that peers with a sample join (1)")

    add = (
        parser.add_argument_group("in place of the race")
        .add_mutually_exclusive_group()
        .add_argument
    )
    add("--baseline", type=Path, metavar="PROGRAM", help="compare with another build of tokenmill")
    add(
        "--warm",
        action="store_true",
        help="race warm gigatoken on plain text, and two ranks against one; code is then 1 GB from "
        "two packages that apt-get downloads, and a .txt corpus is taken as it is",
    )
    add("--release", type=Path, metavar="FOLDER", help="compare with a built checkout of 81b219b")
    add("--formats", action="store_true", help="measure compression and Parquet")
    add("--balance", action="store_true", help="two ranks on a slow corpus followed by a fast one")
    add("--finetuning", action="store_true", help="measure conversations; needs the test data")
    add("--templates", action="store_true", help="measure Jinja templates; needs the test data")
    add("--remote", action="store_true", help="measure S3; needs micromamba or conda")
    add("--filters", action="store_true", help="measure --filter and --where; needs the test data")
    add("--stages", action="store_true", help="measure selections and exports of the first corpus")
    add("--reader", action="store_true", help="measure the Python reader beside numpy.memmap")
    add(
        "--scale",
        nargs="?",
        type=some_of(SCALE_PARTS),
        const=SCALE_PARTS,
        metavar="PARTS",
        help=f"some of {','.join(SCALE_PARTS)} (default: all)",
    )

    add(
        "--curate",
        nargs="?",
        type=some_of(CURATE_PARTS),
        const=CURATE_PARTS,
        metavar="PARTS",
        help=f"measure deduplication: some of {','.join(CURATE_PARTS)} (default: all); accuracy "
        "takes the first corpus that is given, or else downloads two manuals with apt-get",
    )

    add = parser.add_argument_group("with --curate").add_argument
    add("--documents", type=count, default=50_000_000, help="for scale (default: 50 million)")

    add = parser.add_argument_group("with --scale").add_argument
    add("--ranks", type=count, default=64, help="ranks on at most 1G of the text (default: 64)")
    add("--files", type=count, default=1_000_000, help="files to plan (default: a million)")
    add("--shards", type=count, default=100_000, help="shards to index (default: 100,000)")
    return parser


def find_inputs(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    """Turns `corpora` into a list of Corpus, and `tokenizer` into `models`."""

    def find(word: str, in_test_data: str | None) -> Path:
        data = os.environ.get("TOKENMILL_TEST_DATA")
        if in_test_data and not data:
            parser.error("give corpora and --tokenizer as files, or set TOKENMILL_TEST_DATA")
        path = Path(data, in_test_data) if data and in_test_data else Path(word)
        if not path.is_file():
            parser.error(f"{path} is not a file")
        return path.absolute()

    def corpus(word: str) -> Corpus:
        if word == SOURCE_CODE.name:
            return SOURCE_CODE
        path = find(word, f"corpora/{word}.jsonl" if word in RACED_BYTES else None)
        return Corpus(path.stem, path)

    def model(word: str) -> Model:
        if word in FILES:
            return Model(word, find(word, f"tokenizers/{FILES[word]}"))
        path = find(word, None)
        return Model(f"{path.parent.name}/{path.name}", path)

    arguments.has_named_corpora = bool(arguments.corpora)
    words = arguments.corpora or (["code", "en"] if arguments.warm else list(RACED_BYTES))
    arguments.corpora = [corpus(word) for word in words]
    arguments.sizes = [arguments.size or RACED_BYTES.get(word) for word in words]
    usual = ["llama2.model"] if arguments.scale else list(FILES)
    if not {"sentencepiece", "libsentencepiece"} & set(arguments.peers) and not arguments.scale:
        usual.remove("llama2.model")
    if arguments.warm:
        usual = list(RACED_TOKENIZERS)
    if arguments.curate:
        usual = ["gpt2", "llama3"]
    arguments.models = [model(word) for word in arguments.tokenizer or usual]


def choose_peers(parser: argparse.ArgumentParser, chosen: list[str] | None) -> list[str]:
    """One that is missing is an error if it was asked for by name."""
    found = {"ceiling": CEILING.exists()} | {n: bool(peer.version()) for n, peer in PEERS.items()}
    wanted = [name for name in RIVALS if "gigatoken-" not in name] if chosen is None else chosen
    if missing := ", ".join(name for name in wanted if not found[name]):
        if chosen:
            parser.error(f"not built or installed: {missing}")
        print(f"Left out, as not built or installed: {missing}\n")
    return [name for name in wanted if found[name]]


def parse_arguments() -> argparse.Namespace:
    parser = make_parser()
    arguments = parser.parse_args()
    modes = (
        arguments.warm,
        arguments.release,
        arguments.formats,
        arguments.balance,
        arguments.finetuning,
        arguments.templates,
        arguments.remote,
        arguments.filters,
        arguments.stages,
        arguments.scale,
        arguments.curate,
        arguments.reader,
    )
    if arguments.parts is None:
        is_narrowed = arguments.corpora or arguments.tokenizer or arguments.peers is not None
        arguments.parts = ["race"] if is_narrowed else RACE_PARTS
    has_race = "race" in arguments.parts and not any(modes)
    arguments.peers = choose_peers(parser, arguments.peers) if has_race else []
    if not PROGRAM.is_file():
        parser.error(f"{PROGRAM} is not a file; run scripts/build.sh")
    for folder in (arguments.disk, *([arguments.json.parent] if arguments.json else [])):
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder")
    if (arguments.finetuning or arguments.templates) and not os.environ.get("TOKENMILL_TEST_DATA"):
        parser.error("--finetuning and --templates need TOKENMILL_TEST_DATA")
    if arguments.filters and not os.environ.get("TOKENMILL_TEST_DATA"):
        parser.error("--filters needs TOKENMILL_TEST_DATA")
    if arguments.balance and len(arguments.corpora) != 2:
        parser.error("--balance takes two corpora: the slow one, then the fast one")
    if not arguments.reader:
        find_inputs(parser, arguments)
    return arguments
