"""What `hepsift inspect` shows."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from hepsift.report.elements import printable

MOST_NAMES = 24
BEAMS = {11: "e-", -11: "e+", 13: "mu-", -13: "mu+", 22: "photon", 2212: "p", -2212: "pbar"}


def show(summary: Mapping[str, Any], console: Console | None = None) -> None:
    """Print the result of `events.summary.inspect`."""
    console = console or Console()

    def plain(text: str) -> Text:
        encoded = printable(text).encode(console.encoding, "backslashreplace")
        return Text(encoded.decode(console.encoding))

    console.print(plain(summary["file"]), style="bold", soft_wrap=True)
    facts = Table.grid(padding=(0, 2))
    facts.add_column(style="cyan", no_wrap=True)
    facts.add_column(overflow="fold")
    for label, text in _facts(summary):
        facts.add_row(label, plain(text))
    console.print(facts)
    if summary["collections"]:
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
        table.add_column("Collection", overflow="fold")
        for heading in ("Objects", "Per event", "Events with any"):
            table.add_column(heading, justify="right")
        if summary["origins"]:
            table.add_column("From", overflow="fold")
        events = max(summary["events"], 1)
        for name, count in summary["collections"].items():
            objects, share = count["objects"], count["events"] / events
            origin = [summary["origins"].get(name, "")] if summary["origins"] else []
            cells = [name, f"{objects:,}", f"{objects / events:.2f}", f"{share:.1%}", *origin]
            table.add_row(*map(plain, cells))
        console.print(table)


def _facts(summary: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    level = "a plain table" if summary["level"] == "table" else f"{summary['level']} level"
    yield "Format", f"{summary['format']}, {level}"
    generated = summary["generated_events"]
    yield (
        "Events",
        f"{summary['events']:,}" + (f", of {generated:,} generated" if generated else ""),
    )
    if summary["beams"]:
        beams = (
            f"{BEAMS.get(b['pdg'], b['pdg'])} at {b['energy']:g} GeV" for b in summary["beams"]
        )
        yield "Beams", f"{' on '.join(beams)}; sqrt_s = {summary['sqrt_s']:g} GeV"
    else:
        yield "Beams", "not stated"
    value, error = summary["cross_section_pb"], summary["cross_section_error_pb"]
    source = summary["cross_section_source"]
    if value is None:
        yield "Cross section", f"none: {source}. Give the sample a cross_section in the study."
    else:
        yield "Cross section", f"{value:.6g}{f' +- {error:.2g}' if error else ''} pb, from {source}"
    yield "Weight", summary["weight_source"]
    yield (
        "Sum of weights",
        f"{summary['sum_weights']:.8g}; {summary['negative_weights']:,} negative; "
        f"{summary['effective_events']:,.0f} effective events",
    )
    for label, key in (
        ("Named weights", "weight_names"),
        ("Other fields", "columns"),
        ("Read when named", "on_request"),
    ):
        if summary[key]:
            yield label, _listed(summary[key])


def _listed(names: Sequence[str]) -> str:
    hidden = len(names) - MOST_NAMES
    more = f", and {hidden:,} more (see --json)" if hidden > 0 else ""
    return ", ".join(names[:MOST_NAMES]) + more
