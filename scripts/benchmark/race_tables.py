"""The race's results as tables."""

from statistics import median

from . import targets
from .output import against, figure, mib, show, show_table, verdict
from .peers import PEERS
from .race import Cell


def names_of(cell: Cell) -> dict[str, str]:
    return {"Tokenizer": cell.model.name, "Corpus": cell.corpus}


def ratio_to(cell: Cell, name: str) -> float:
    return cell.series["tokenmill"].speed() / cell.series[name].speed()


def note_on_ids(cell: Cell, name: str) -> str:
    return "" if cell.series[name].same_ids else " (other ids)"


def speed_row(cell: Cell) -> dict[str, str]:
    ours = cell.series["tokenmill"]
    row = names_of(cell) | {
        "MB": figure(ours.input_bytes / 1e6),
        "MB/s": figure(ours.speed() / 1e6),
        "MiB": mib(ours.peak_bytes()),
    }
    if ceiling := cell.series.get("ceiling"):
        row["Ceiling MB/s"] = figure(ceiling.speed() / 1e6)
    if peer := cell.series.get("gigatoken"):
        ratio = ratio_to(cell, "gigatoken")
        row |= {
            "gigatoken MB/s": figure(peer.speed() / 1e6),
            "gigatoken MiB": mib(peer.peak_bytes()),
            "Ratio": f"**{figure(ratio)}×**{note_on_ids(cell, 'gigatoken')}",
            "Target": against(ratio, targets.OVER_GIGATOKEN[cell.model.family].get(cell.corpus)),
            "With start-up": f"{figure(ours.seconds())} and {figure(peer.seconds())} s, "
            f"{figure(peer.seconds() / ours.seconds())}×",
        }
    return row


def start_up_row(cell: Cell) -> dict[str, str]:
    ours = cell.series["tokenmill"].start_up()
    row = {"Tokenizer": cell.model.name, "tokenmill": figure(ours)}
    if peer := cell.series.get("gigatoken"):
        own = median(run.load_seconds + run.call_seconds for run in peer.start_ups)
        row |= {
            "gigatoken": figure(peer.start_up()),
            "gigatoken without Python and imports": figure(own),
            "No slower than gigatoken": verdict(ours <= peer.start_up()),
        }
    return row


def other_peers_row(cell: Cell, headings: dict[str, str]) -> dict[str, str]:
    row = names_of(cell) | dict.fromkeys(headings.values(), "")
    for name in headings.keys() & cell.series.keys():
        peer, ratio = cell.series[name], ratio_to(cell, name)
        text = f"**{figure(ratio)}×** ({figure(peer.speed() / 1e6)}, {mib(peer.peak_bytes())})"
        if name == "datatrove" and cell.corpus in targets.OVER_DATATROVE:
            text += f"; {against(ratio, targets.OVER_DATATROVE[cell.corpus])}"
        row[headings[name]] = text + note_on_ids(cell, name)
    return row


def show_race(cells: list[Cell]) -> None:
    show_table(
        "The whole job on one core, to disk, beside gigatoken's encoding alone. Speeds and the "
        "ratio leave out start-up; MiB is the peak resident memory.",
        map(speed_row, cells),
        labels=2,
    )
    show_table(
        "Start-up in seconds: a whole process on one document.",
        map(start_up_row, {cell.model.name: cell for cell in cells}.values()),
    )
    headings = {
        name: f"{name.removesuffix('-next')} {peer.version()}"
        for name, peer in PEERS.items()
        if name != "gigatoken" and any(name in cell.series for cell in cells)
    }
    show_table(
        "The whole job's speed over each other peer's (with the peer's MB/s and MiB).",
        [other_peers_row(cell, headings) for cell in cells if headings.keys() & cell.series.keys()],
        labels=2,
    )
    checks = [s.same_ids for cell in cells for s in cell.series.values() if s.same_ids is not None]
    if checks:
        show(f"The peer's ids are tokenmill's in {sum(checks)} of {len(checks)} comparisons.")
