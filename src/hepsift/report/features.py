"""What the features look like in each class."""

from collections.abc import Iterator

import numpy as np

from hepsift.report.charts import Chart, Curve, Sky, Style
from hepsift.report.elements import Item, Name, figure
from hepsift.report.views import Block, View

MOST_HISTOGRAMS = 24


def histogram(view: View, name: Name, title: str, label: str, table: Block) -> Chart:
    """On a logarithmic scale if a few bins would hide all the others."""
    shares = np.array(list(table["shares"].values()), dtype=float)
    filled = shares[shares > 0]
    is_steep = len(table["edges"]) > 8 and filled.size > 0 and filled.max() > 40 * np.median(filled)
    # The shading of many classes would hide their lines.
    is_shaded = len(shares) <= 3
    errors = table.get("shares_error", {}) if is_shaded else {}
    style: Style = "filled" if is_shaded else "steps"
    marks = [
        Curve(key, view.class_colour(key), table["edges"], heights, errors.get(key), style)
        for key, heights in table["shares"].items()
    ]
    least = max(filled.min() / 2, 1e-5) if is_steep else 1.1 * float(shares.min(initial=0))
    return Chart(
        name, title, label, "Share of events", marks, log_y=is_steep, y_range=(least, None)
    )


def features(view: View) -> Iterator[Item]:
    described = view.block.get("features", {})

    def of_kind(*kinds: str) -> dict[str, Block]:
        return {name: table for name, table in described.items() if table.get("kind") in kinds}

    for name, table in of_kind("image").items():
        caption = (
            f"The mean of {table['expression']} over each class, in Mollweide's equal-area "
            "projection: θ = 0 is at the top, and φ runs from −π to π."
        )
        yield from figure(f"Cumulative maps: {name}", caption, _maps(view, name, table["mean"]))
    for name, table in of_kind("vector").items():
        caption = (
            f"The mean of {table['expression']} in each class, and the distributions of the "
            "components in which the classes differ most."
        )
        title = f"Mean spectrum: {name}" if _is_spectrum(table) else f"Components of {name}"
        yield from figure(title, caption, _spectrum(view, name, table))
    plain = of_kind("number", "set")
    shown = sorted(plain, key=lambda name: -_contrast(plain[name]))[:MOST_HISTOGRAMS]
    caption = "Selected test events, each class scaled to unit area. The outer bins hold the tails."
    if len(shown) < len(plain):
        caption += f" These are the {len(shown)} of {len(plain)} in which the classes differ most."
    charts = [
        histogram(view, view.name("feature", name), name, label, table)
        for name, table in plain.items()
        for label in ["Members of the set" if table["kind"] == "set" else table["expression"]]
        if name in shown
    ]
    yield from figure("Feature distributions", caption, charts)


def _contrast(table: Block) -> float:
    return float(np.ptp(list(table["shares"].values()), axis=0).sum())


def _is_spectrum(table: Block) -> bool:
    return str(table["expression"]).startswith("fox_wolfram(")


def _spectrum(view: View, name: str, table: Block) -> Iterator[Chart]:
    marks = [
        Curve(key, view.class_colour(key), range(len(mean)), mean)
        for key, mean in table["mean"].items()
    ]
    index = "Multipole l" if _is_spectrum(table) else "Component"
    yield Chart(view.name("spectrum", name), name, index, "Mean", marks, whole_x=True)
    for place, component in table["components"].items():
        title = f"{name}[{place}]"
        yield histogram(view, view.name("feature", name, place), title, title, component)


def _maps(view: View, name: str, means: Block) -> Iterator[Chart]:
    images = np.array(list(means.values()), dtype=float)
    rows, columns = images.shape[1:]
    solid_angles = -np.diff(np.cos(np.linspace(0, np.pi, rows + 1))) * 2 * np.pi / columns
    densities = images / solid_angles[:, None]
    high = float(np.abs(densities).max()) or 1.0
    if densities.min() < 0 or not densities.any():
        scale = (-high, high)
    else:
        scale = (min(float(np.quantile(densities[densities > 0], 0.02)), high / 10), high)
    for key, density in zip(means, densities, strict=True):
        sky = Sky(density.tolist(), scale)
        yield Chart(view.name("map", name, key), key, "Mean per steradian", "", [sky])
