"""Events as pictures of their energy flow."""

from typing import Annotated

import numpy as np
from pydantic import Field

from hepsift.observables.calling import observable
from hepsift.observables.columns import Objects
from hepsift.observables.harmonics import Weight, weights_of
from hepsift.observables.rotation import axes_of, directions, frames, projected
from hepsift.observables.values import Images

# The leading particle lands on a pixel's corner, and rounding must not decide on which side.
NUDGE = 1e-9


@observable
def image(
    particles: Objects,
    pixels: Annotated[int, Field(ge=1, le=1024)] = 50,
    *,
    rotate: bool = True,
    weight: Weight = "energy",
) -> Images:
    """Energy in GeV on an even grid: rows are theta from 0 to pi, columns phi from -pi to pi.

    `rotate` first turns the most energetic particle to the x axis, the centre of the image.

    >>> pair = [dict(px=0.0, py=0.0, pz=9.0, E=9.0), dict(px=0.0, py=4.0, pz=0.0, E=4.0)]
    >>> image([pair], 4).render()[0].tolist()[2]
    [0.0, 0.0, 9.0, 4.0]
    """
    lists, unit = particles.grouping, directions(particles)
    x, y, z = projected(unit, frames(axes_of(particles, 1)), lists.counts) if rotate else unit
    row = np.arccos(np.clip(z, -1, 1)) / np.pi * pixels + NUDGE
    column = (np.arctan2(y, x) / (2 * np.pi) + 0.5) * pixels + NUDGE
    lit = [np.minimum(np.floor(row), pixels - 1), np.floor(column), weights_of(particles, weight)]
    lit[1][lit[1] == pixels] = 0
    values = np.stack(lit, axis=1, dtype=np.float32)
    return Images(values, lists.offsets, ("row", "column", "energy"), (pixels, pixels))
