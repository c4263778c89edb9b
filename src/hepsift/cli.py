"""The command line. Each command imports what it needs, so that `--help` is quick."""

import gc
import json
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from hepsift.runtime.errors import InputError

app = typer.Typer(
    help="From simulated collider events to limits, precisions and a report.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Files = Annotated[list[Path], Argument(help="Event files, of any format.")]
Run = Annotated[Path, Argument(help="The folder of a finished run.")]
Workers = Annotated[int | None, Option(min=1, help="Local processes; by default one a core.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]
ChannelName = Annotated[str | None, Option(help="The channel, if the study has several.")]
SweepPoint = Annotated[int | None, Option(help="The point of a sweep, from 1.")]


@app.command()
def example(
    name: Annotated[str | None, Argument(help="Leave out to list them.")] = None,
    folder: Annotated[Path | None, Argument(help="By default, the example's name.")] = None,
) -> None:
    """List the examples, or write one as FOLDER/study.toml."""
    from hepsift import examples

    if name is None:
        for each, title in examples.titles().items():
            typer.echo(f"{each:<22}{title}")
        return
    study = examples.write_example(name, folder or Path(name))
    typer.echo(f"Wrote {study}. Next: hepsift run {study} --out {study.parent / 'run'}")


@app.command()
def init(
    files: Files,
    out: Annotated[Path, Option(help="The study file to write; - for standard output.")] = Path(
        "study.toml"
    ),
) -> None:
    """Draft a study from what the files hold."""
    from hepsift.study.draft import draft

    if out == Path("-"):
        typer.echo(draft(files, Path()), nl=False)
        return
    if out.exists():
        raise InputError(f"{out} exists already; choose another name with --out")
    text = draft(files, out.parent)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(text, encoding="utf-8")
    typer.echo(f"Wrote {out}. Read it through, then: hepsift run {out} --dry-run")


@app.command()
def run(
    study: Annotated[Path, Argument(help="The study file.")],
    out: Annotated[Path, Option(help="The folder for the results and the report.")] = Path("run"),
    dry_run: Annotated[bool, Option("--dry-run", help="Check it all on a few events.")] = False,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Change a setting, in TOML: --set seed=2."),
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    cache: Annotated[
        Path | None, Option(help="By default $HEPSIFT_CACHE or ~/.cache/hepsift.")
    ] = None,
    chunk_size: Annotated[int | None, Option(min=1, help="Events read at a time.")] = None,
) -> None:
    """Run a study: results.json, report.html, plots, tables and models."""
    from hepsift.runtime.executor import Executor

    if not (dry_run or scheduler or workers):
        Executor().warm("hepsift.report.drawing")

    from hepsift import api
    from hepsift.report import terminal
    from hepsift.study.loading import parse_settings

    with _client(scheduler) as client, terminal.progress_bars():
        result = api.run(
            study,
            out,
            settings=parse_settings(settings or []),
            workers=workers,
            client=client,
            cache=cache,
            chunk_size=chunk_size,
            dry_run=dry_run,
        )
    terminal.show(result)
    if not dry_run:
        typer.echo(f"Report: {out / 'report.html'}")


@app.command()
def inspect(
    file: Annotated[Path, Argument(help="An event file, of any format.")],
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Say what is in an event file."""
    from hepsift.events import summary
    from hepsift.report import inspection, terminal

    with terminal.progress_bars():
        found = summary.inspect(file)
    if as_json:
        typer.echo(json.dumps(found, indent=1))
    else:
        inspection.show(found)


@app.command()
def convert(
    file: Annotated[Path, Argument(help="An event file, of any format.")],
    out: Annotated[Path, Option(help="The Parquet file to write.")],
    keep: Annotated[list[str] | None, Option(help="Keep only this field; may be repeated.")] = None,
    float32: Annotated[bool, Option("--float32", help="Single-precision four-vectors.")] = False,
) -> None:
    """Convert events to hepsift's Parquet, with their weights and cross section."""
    from hepsift.events import summary
    from hepsift.report import terminal

    with terminal.progress_bars():
        summary.convert(file, out, fields=keep, float32=float32)
    typer.echo(f"Wrote {out}.")


@app.command()
def apply(
    folder: Run,
    files: Files,
    out: Annotated[Path, Option(help="The Parquet file to write.")],
    channel: ChannelName = None,
    point: SweepPoint = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Apply a finished run's selection and classifiers to new files."""
    from hepsift import api
    from hepsift.report import terminal

    with _client(scheduler) as client, terminal.progress_bars():
        read, passed = api.apply(
            folder, files, out, channel=channel, point=point, workers=workers, client=client
        )
    typer.echo(f"Wrote {out}: {read:,} events, of which {passed:,} pass the selection.")


@app.command()
def circuit(
    folder: Run,
    classifier: Annotated[str, Argument(help="The name of a quantum classifier.")],
    format: Annotated[str, Option(help="qasm3, qasm2, qcis or svg.")] = "qasm3",
    event: Annotated[int, Option(min=0, help="Which test event's circuit to print.")] = 0,
    out: Annotated[Path | None, Option(help="Write many circuits to this folder.")] = None,
    events: Annotated[int | None, Option(min=1, help="How many to write; by default 1500.")] = None,
    coupling_map: Annotated[Path | None, Option(help="Route on these pairs of qubits.")] = None,
    on: Annotated[
        str | None, Option(help="Run them: aer, tianyan:MACHINE, or a sampler's MODULE:FUNCTION.")
    ] = None,
    shots: Annotated[int, Option(min=1, help="Shots for each circuit.")] = 1000,
    noise: Annotated[str | None, Option(help="A preset for aer; by default the study's.")] = None,
    channel: ChannelName = None,
    point: SweepPoint = None,
) -> None:
    """Print one test event's circuit, or write many to a folder and run them."""
    from hepsift.report import terminal
    from hepsift.study.hardware.exporting import circuit_text, write_circuits

    choices: dict[str, Any] = {"channel": channel, "point": point, "coupling_map": coupling_map}
    if out is None:
        if events or on or noise:
            raise InputError("--events, --on and --noise need a folder; give --out")
        typer.echo(circuit_text(folder, classifier, format, event=event, **choices), nl=False)
        return
    choices |= {"events": events or 1500, "on": on, "shots": shots, "noise": noise}
    with terminal.progress_bars():
        count = write_circuits(folder, classifier, format, out, **choices)
    step = "Their counts are in" if on else "Run them, and write their counts to"
    typer.echo(f"Wrote {count:,} circuits to {out}. {step} {out / 'counts.json'}.")
    typer.echo("For the result, add this to the study and run it again:\n\n[hardware.counts]")
    typer.echo(f"device = {json.dumps(str(out.resolve()), ensure_ascii=False)}")


@app.command()
def doctor() -> None:
    """Say which optional parts work here, and how to get the rest."""
    from hepsift.generate.doctor import checks

    for check in checks():
        typer.echo(f"{'ok' if check.works else 'missing':<9}{check.name}: {check.detail}")
        if not check.works:
            typer.echo(f"{'':<9}{check.cure}")


@app.command()
def install_generators(
    folder: Annotated[Path | None, Argument(help="By default, where hepsift looks.")] = None,
) -> None:
    """Install MadGraph and Delphes from conda-forge."""
    from hepsift.generate.installer import install

    typer.echo(f"Installed in {install(folder)}.")


@contextmanager
def _client(scheduler: str | None) -> Iterator[Any]:
    if scheduler is None:
        yield None
        return
    from hepsift.runtime.executor import connect

    with connect(scheduler) as client:
        yield client


def main() -> None:
    # A batch system's request to stop should clean up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Imports make a million lasting objects, and looking for cycles among them is wasted time.
    gc.set_threshold(100_000)
    try:
        app()
    except (InputError, OSError) as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(2)
    finally:
        gc.freeze()
