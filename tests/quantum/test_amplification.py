import numpy as np
import pytest
from support.circuits import literal_probabilities, random_circuit

from hepsift.quantum.amplification import amplified
from hepsift.quantum.circuit import Circuit
from hepsift.runtime.errors import InputError


@pytest.mark.parametrize(("postselected", "rounds"), [((0,), 1), ((0, 3), 2), ((0, 2, 3), 1)])
def test_the_success_rate_turns_and_the_classes_keep_their_shares(postselected, rounds):
    circuit = Circuit(random_circuit(3, length=50).gates, postselected, (1,), classes=2)
    before = literal_probabilities(circuit)
    rate = np.sin((2 * rounds + 1) * np.arcsin(np.sqrt(before.sum()))) ** 2
    after = literal_probabilities(amplified(circuit, rounds))
    np.testing.assert_allclose(after, rate * before / before.sum(), atol=1e-12)


def test_too_many_rounds_to_write_are_refused():
    with pytest.raises(InputError, match="fewer rounds"):
        amplified(random_circuit(0), 10**9)
