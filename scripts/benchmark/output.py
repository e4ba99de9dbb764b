"""Markdown on standard output, and the raw figures in a JSON file."""

import json
import math
from collections.abc import Iterable
from pathlib import Path


def figure(value: float) -> str:
    """About three digits."""
    if math.isnan(value):
        return "?"
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def mib(size: int) -> str:
    return f"{size / 2**20:,.0f}"


def verdict(is_met: bool) -> str:
    return "met" if is_met else "**short**"


def against(ratio: float, target: float | None) -> str:
    if target is None:
        return ""
    return f"{target:g}: {'?' if math.isnan(ratio) else verdict(ratio >= target)}"


def show(text: str) -> None:
    print(text, end="\n\n", flush=True)


def show_table(title: str, rows: Iterable[dict[str, str]], labels: int = 1) -> None:
    """The keys are the headings, and the first `labels` columns are set to the left."""
    rows = list(rows)
    if not rows:
        return
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    rule = "|" + "---|" * labels + "--:|" * (len(headings) - labels)
    lines = [headings, *([row.get(heading, "") for heading in headings] for row in rows)]
    first, *rest = (f"| {' | '.join(line)} |" for line in lines)
    show(title)
    show("\n".join([first, rule, *rest]))


class RawFigures:
    """Written at each addition, so that a later failure loses nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.parts: dict[str, list[object]] = {}

    def add(self, part: str, figures: object) -> None:
        self.parts.setdefault(part, []).append(figures)
        self.path.write_text(json.dumps(self.parts, indent=1) + "\n")
