"""Class densities, and the quadratic forms that score events with them.

The index register is never measured, so all that a state knows about class k is the d x d matrix
rho_k = sum_n w_n |psi_n><psi_n|, and P(success and class k) = <phi|rho_k|phi>.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hepsift.quantum.encodings import FAR, Encoding
from hepsift.quantum.shots import event_keys
from hepsift.quantum.tiles import LANES, TILE, aligned, load, store, times_plus, zero_tile
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError
from hepsift.runtime.jit import kernel
from hepsift.runtime.threads import in_threads

NOISE_LIMIT = 3  # standard deviations


class Events(NamedTuple):
    """Training events. Labels count from zero, and weights sum to one."""

    X: Array
    labels: Array
    weights: Array
    variances: Array  # the sum of the squared weights that make up each weight

    def take(self, which: Array | slice) -> "Events":
        return Events(*(column[which] for column in self))

    def by_class(self, classes: int) -> Array:
        """The weights by class and event: zero where the event is of another class."""
        return np.asarray(self.weights * (self.labels == np.arange(classes)[:, None]))


def as_given(X: Array, labels: Array, weights: Array) -> Events:
    weights = weights / weights.sum()
    return Events(X, labels, weights, weights**2)


def distinct(X: Array, labels: Array, weights: Array) -> Events:
    """Repeated events merged, and all shuffled into an order that their content alone fixes."""
    keys = event_keys(X) + labels.astype(np.uint64)
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    merged, total = np.bincount(group, weights), weights.sum()
    variances = np.bincount(group, (weights / total) ** 2)
    return Events(X[first], labels[first], merged / merged.sum(), variances)


@kernel(no_cfunc_wrapper=True)
def _quadratic_forms(
    values: Array, kept: Array, mean: Array, factor: Array, forms: Array, rows: Array, out: Array
) -> None:
    """out[k, n] = v forms[k] v, with v = ((values[n, kept] - mean) * factor, 1).

    The forms are upper triangular. `rows` is full of ones, and holds a tile of events at a time.
    """
    size = forms.shape[1]
    for first in range(0, len(values), TILE):
        count = TILE if first + TILE < len(values) else len(values) - first
        for j in range(len(kept)):
            column, shift, stretch = np.uintp(kept[j]), mean[j], factor[j]
            for event in range(count):
                v = (values[np.uintp(first + event), column] - shift) * stretch
                rows[np.uintp(j * TILE + event)] = FAR if v > FAR else -FAR if v < -FAR else v
        for k in range(len(forms)):
            result = zero_tile()
            for i in range(size):
                inner = zero_tile()
                for j in range(i, size):
                    inner = times_plus(load(rows, j * TILE, LANES), forms[k, i, j], inner)
                result = times_plus(inner, load(rows, i * TILE, LANES), result)
            store(rows, size * TILE, LANES, result)
            for event in range(count):
                out[k, np.uintp(first + event)] = rows[np.uintp(size * TILE + event)]


def _evaluate(values: Array, kept: Array, mean: Array, scale: Array, forms: Array) -> Array:
    values = np.ascontiguousarray(values, dtype=float).view()
    values.flags.writeable = False  # or Numba would compile once for each kind of array
    out, rows = np.empty((len(forms), len(values))), aligned((forms.shape[1] + 1) * TILE)
    rows[:] = 1
    _quadratic_forms(values, kept, mean, 1 / scale, forms, rows, out)
    return out


def _triangular(symmetric: Array) -> Array:
    """Matrices whose upper triangles alone give the same quadratic forms."""
    return np.ascontiguousarray(symmetric * (2 - np.eye(symmetric.shape[-1])))


def _real_forms(operators: Array) -> Array:
    """Hermitian operators as forms in the real and imaginary parts of a state, side by side."""
    forms = np.zeros((len(operators), 2 * operators.shape[1], 2 * operators.shape[1]))
    forms[:, ::2, ::2] = forms[:, 1::2, 1::2] = operators.real
    forms[:, ::2, 1::2], forms[:, 1::2, ::2] = -operators.imag, operators.imag
    return _triangular(forms)


def _of_states(states: Array, forms: Array) -> Array:
    size = forms.shape[1]
    return _evaluate(states.view(float), np.arange(size), np.zeros(size), np.ones(size), forms)


def overlaps(states: Array, operators: Array) -> Array:
    """<phi_n|O_k|phi_n> by operator and state."""
    return _of_states(np.ascontiguousarray(states), _real_forms(operators))


def mixtures(states: Array, weights: Array) -> Array:
    """sum_n weights[k, n] |phi_n><phi_n| for each k."""
    conjugates = states.conj()
    return np.stack([(states * row[:, None]).T @ conjugates for row in weights])


def _chunks(start: int, stop: int, encoding: Encoding) -> Iterator[slice]:
    """Slices whose states stay in the cache, yet are long enough to hide NumPy's overhead."""
    step = max(512, 2**15 >> encoding.qubits)
    return (slice(first, min(first + step, stop)) for first in range(start, stop, step))


def expectations(encoding: Encoding, X: Array, operators: Array) -> Array:
    """<phi|O_k|phi> by event and Hermitian operator, from raw features."""
    matrix = encoding.matrix if encoding.copies == 1 and not encoding.knots else None
    if matrix is None:
        forms = _real_forms(operators)
    else:
        # The state is linear in the features, so it need not be built. The last form is its norm.
        operators_and_norm = np.array([*operators, np.eye(len(matrix))])
        forms = _triangular((matrix.conj().T @ operators_and_norm @ matrix).real)
    result = np.empty((len(operators), len(X)))

    def fill(start: int, stop: int) -> None:
        for chunk in _chunks(start, stop, encoding):
            if matrix is None:
                result[:, chunk] = _of_states(encoding.states(X[chunk]), forms)
            else:
                values = _evaluate(X[chunk], encoding.kept, encoding.mean, encoding.scale, forms)
                np.divide(values[:-1], values[-1], out=result[:, chunk])

    in_threads(fill, len(X), grain=max(512, 2**18 >> encoding.qubits))
    return result.T


def class_densities(encoding: Encoding, events: Events, names: Array) -> Array:
    """The rho_k, whose traces are the classes' shares of the weight."""
    densities = np.zeros((len(names), 2**encoding.qubits, 2**encoding.qubits), complex)
    for k, density in enumerate(densities):
        members = np.flatnonzero(events.labels == k)
        for chunk in _chunks(0, len(members), encoding):
            states = encoding.states(events.X.take(members[chunk], axis=0))
            density += mixtures(states, events.weights[members[chunk]][None])[0]
        if (events.weights[members] < 0).any():
            density[:] = _positive_part(density, encoding, events.take(members), names[k])
    return densities


def _positive_part(density: Array, encoding: Encoding, events: Events, name: object) -> Array:
    """Zero the eigenvalues that noise has made negative, and refuse any beyond noise."""
    values, vectors = np.linalg.eigh(density)
    negative = values < -1e-12
    variances = np.zeros(negative.sum())
    for chunk in _chunks(0, len(events.X), encoding):
        projections = abs(encoding.states(events.X[chunk]).conj() @ vectors[:, negative]) ** 2
        variances += events.variances[chunk] @ projections**2
    significance = np.max(-values[negative] / np.sqrt(variances), initial=0)
    if significance > NOISE_LIMIT:
        raise InputError(
            f"negative weights give class {name} a negative probability for some events, by "
            f"{significance:.1f} standard deviations, so no quantum state can hold it. Train on a "
            "sample that is a physical distribution: interference alone is not one."
        )
    kept = values.clip(0)
    return np.asarray((vectors * kept) @ vectors.conj().T * (values.sum() / kept.sum()))
