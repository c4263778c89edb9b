"""The tri-photon study as a careful student would script it, without hepsift.

It reads sm.lhe, t0_linear.lhe and t0_quadratic.lhe from the current folder, and prints each
classifier's 2 sigma region. It gives no errors and no likelihood.
"""

import json

import awkward as ak
import matplotlib.figure
import numpy as np
import pennylane as qml
import pylhe
from scipy.sparse import csr_matrix
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.neighbors import KNeighborsClassifier

LUMINOSITY = 1e6
LAYERS, STEPS = 3, 500
random = np.random.default_rng(1)


def load(name):
    """Features and weights in events, for the train, tune and test parts."""
    file = pylhe.LHEFile.fromfile(f"{name}.lhe")
    events = pylhe.to_awkward(file.events)
    photons = events.particles.vector[(events.particles.status == 1) & (events.particles.id == 22)]
    photons = photons[ak.argsort(-photons.E)]
    X = np.column_stack([ak.to_numpy(f[:, i]) for i in range(3) for f in (photons.E, photons.pt)])
    weight = ak.to_numpy(events.eventinfo.weight)
    part = np.searchsorted([0.4, 0.6], random.uniform(size=len(X)))
    total = LUMINOSITY * file.init.procInfo[0].xSection
    return [(X[part == i], total * weight[part == i] / weight[part == i].sum()) for i in range(3)]


def encode(X):
    padded = np.column_stack([X, np.ones(len(X)), np.zeros(len(X))])
    return padded.view(complex) / np.linalg.norm(padded, axis=1, keepdims=True)


def scorer(rho):
    def score(X):
        states = encode(X)
        joint = [np.einsum("ni,ni->n", states.conj() @ each, states).real for each in rho]
        return joint[1] / (joint[0] + joint[1])

    return score


def training_state(X, y):
    """As (feature, class, index)."""
    state = np.zeros((4, 2, 2 ** int(np.ceil(np.log2(np.bincount(y).max())))), complex)
    for k in (0, 1):
        state[:, k, : np.sum(y == k)] = encode(X[y == k]).T / np.sqrt(2 * np.sum(y == k))
    return state


def densities(state):
    return [state[:, k] @ state[:, k].conj().T for k in (0, 1)]


def fit_ansatz(target):
    qubits = int(np.log2(target.size))
    device = qml.device("lightning.qubit", wires=qubits)
    on_zero = csr_matrix(([1.0 + 0j], ([0], [0])), shape=(target.size, target.size))
    fidelity = qml.expval(qml.SparseHamiltonian(on_zero, wires=range(qubits)))

    def gates(angles):
        for layer, row in enumerate(angles):
            for qubit in range((layer - 1) % 2, qubits - 1, 2) if layer else ():
                yield qml.CZ([qubit, qubit + 1])
            for qubit, (tilt, phase) in enumerate(row):
                yield from (qml.RY(tilt, qubit), qml.RZ(phase, qubit))

    angles = random.uniform([0, -np.pi], [0.1, np.pi], (LAYERS + 1, qubits, 2))
    mean = square = np.zeros_like(angles)
    for step in range(1, STEPS + 1):
        undo = [qml.StatePrep(target.ravel(), range(qubits)), *list(gates(-angles))[::-1]]
        tape = qml.tape.QuantumScript(undo, [fidelity], trainable_params=range(1, angles.size + 1))
        gradient = -np.ravel(device.compute_derivatives([tape]))[::-1].reshape(angles.shape)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        angles += 0.02 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
    (state,) = device.execute([qml.tape.QuantumScript(list(gates(angles)), [qml.state()])])
    return state.reshape(target.shape)


def allowed(scored, threshold):
    background, linear, quadratic = (weight[score > threshold].sum() for score, weight in scored)
    values = np.linspace(-1, 1, 2001)
    signal = linear * values + quadratic * values**2
    squared = 2 * ((background + signal) * np.log1p(signal / background) - signal)
    return values[squared < 4][[0, -1]]


def main():
    samples = [load(name) for name in ("sm", "t0_linear", "t0_quadratic")]
    X = np.concatenate([samples[0][0][0], samples[2][0][0]])
    y = np.repeat([0, 1], [len(samples[0][0][0]), len(samples[2][0][0])])
    mean, scale = X.mean(axis=0), X.std(axis=0)
    X = (X - mean) / scale
    state = training_state(X, y)
    neighbours = KNeighborsClassifier(1000, algorithm="brute", n_jobs=-1).fit(X, y)
    trees = HistGradientBoostingClassifier().fit(X, y)
    classifiers = {
        "qsn": scorer(densities(state)),
        "vqsn": scorer(densities(fit_ansatz(state))),
        "tknn": lambda X: neighbours.predict_proba(X)[:, 1],
        "trees": lambda X: trees.predict_proba(X)[:, 1],
    }
    regions = {}
    for name, score in classifiers.items():
        tune, test = ([(score((s[i][0] - mean) / scale), s[i][1]) for s in samples] for i in (1, 2))
        thresholds = np.quantile(tune[0][0], np.linspace(0, 0.99, 100))
        best = min(thresholds, key=lambda threshold: np.ptp(allowed(tune, threshold)))
        regions[name] = allowed(test, best).tolist()
        figure = matplotlib.figure.Figure()
        figure.subplots().hist([test[0][0], test[2][0]], 40, density=True, histtype="step")
        figure.savefig(f"{name}.pdf")
    print(json.dumps(regions))


if __name__ == "__main__":
    main()
