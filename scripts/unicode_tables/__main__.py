"""Prints the tables of tokenizers 0.23 and regex."""

from itertools import chain

from . import graphemes, probes
from .output import edges, print_tables, rows


def main() -> None:
    tables = {name: edges(found) for name, found in chain(probes.sets(), graphemes.sets())}
    tables |= {name: list(rows(mapping)) for name, mapping in probes.mappings()}
    print_tables(tables, ["tokenizers", "regex"])


if __name__ == "__main__":
    main()
