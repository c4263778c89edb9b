import numpy as np
import pytest
from sklearn.svm import SVC
from support.literal_quantum import blobs

from hepsift.classifiers.qsvm import QSVM
from hepsift.runtime.errors import InputError


@pytest.mark.parametrize(("encoding", "C"), [("amplitude", 1.0), ("zz", 0.3), ("angle", 10.0)])
def test_margins_match_libsvm_on_the_matrix_of_overlaps(encoding, C):
    X, y = blobs([300, 200], features=4, distance=0.6)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    model = QSVM(encoding=encoding, C=C).fit(X, y, sample_weight=weights)
    states = model.encoder().states(X)
    kernel = abs(states.conj() @ states.T) ** 2
    expected = SVC(kernel="precomputed", C=C).fit(kernel, y, weights).decision_function(kernel)
    assert np.sqrt(np.mean((model.decision_function(X) - expected) ** 2)) < 0.03 * expected.std()


def test_negative_weights_are_refused():
    with pytest.raises(InputError, match="1 training events have negative weights"):
        QSVM().fit(*blobs([10, 10]), sample_weight=[-1] + [1] * 19)
