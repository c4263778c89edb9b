import io
import json

from rich.console import Console
from support.event_files import lhe, lhe_event, rwgt, saved

from hepsift.events.summary import inspect
from hepsift.report.inspection import show


def test_a_file_is_summed_up_and_its_text_stays_text(tmp_path):
    named = rwgt(**{"[red]x[/b] \x1b[2J": 1})
    path = saved(tmp_path, lhe(lhe_event(3, extra=named), lhe_event(-1, extra=named)), "[bold]a")
    summary = json.loads(json.dumps(inspect(path), allow_nan=False))
    assert (summary["events"], summary["sum_weights"], summary["negative_weights"]) == (2, 2, 1)
    assert summary["collections"]["photons"] == {"objects": 4, "events": 2}
    show(summary, Console(file=(out := io.StringIO()), width=120))
    for text in ("[bold]a", r"[red]x[/b] \x1b[2J", "2.5 +- 0.01 pb, from the <init>", "p at 6500"):
        assert text in out.getvalue()
