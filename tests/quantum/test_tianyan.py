import time

import pytest
from support.tianyan import Server

from hepsift.quantum.circuit import Circuit
from hepsift.quantum.gates import Gate
from hepsift.quantum.simplify import merged
from hepsift.quantum.tianyan import KEY_VARIABLE, Tianyan
from hepsift.runtime.errors import InputError


def spelling(number):
    """A circuit that always reads `number`, on qubits that are not in rising order."""
    gates = [Gate("x", (qubit,)) for bit, qubit in enumerate((7, 3, 5)) if number >> bit & 1]
    return merged(Circuit(gates, (7, 3), (5,), classes=2))


CIRCUITS = {f"event{i}": spelling(i % 7) for i in range(120)}
EXPECTED = {f"event{i}": {f"{i % 7:03b}": 5} for i in range(120)}


@pytest.fixture
def server(monkeypatch):
    return Server(monkeypatch)


def run(folder, shots=5, **options):
    batches = Tianyan("tianyan176-2", **options).run(CIRCUITS, shots, folder / "jobs.json")
    return {name: counts for batch in batches for name, counts in batch.items()}


def test_circuits_go_in_batches_and_counts_come_back_to_their_own(server, tmp_path):
    assert run(tmp_path) == EXPECTED
    assert server.batches == [50, 50, 20]
    assert "secret" not in (tmp_path / "jobs.json").read_text()


def test_an_interrupted_submission_goes_on_where_it_stopped(server, tmp_path):
    server.accepts = 1
    with pytest.raises(InputError, match="the line dropped"):
        run(tmp_path)
    server.accepts = 9
    assert run(tmp_path) == EXPECTED
    assert server.batches == [50, 50, 20]


def test_jobs_still_in_the_queue_are_fetched_later_and_not_resubmitted(
    server, tmp_path, monkeypatch
):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    server.finished = False
    with pytest.raises(InputError, match="repeat the command to fetch"):
        run(tmp_path, patience=0.01)
    server.finished = True
    assert run(tmp_path) == EXPECTED
    assert server.batches == [50, 50, 20]


def test_a_reply_for_other_qubits_is_refused(server, tmp_path):
    run(tmp_path)
    server.jobs["1000"]["resultStatus"][0] = [3, 5, 8]
    with pytest.raises(InputError, match=r"qubits \[3, 5, 8\]"):
        run(tmp_path)


def test_the_coupling_map_leaves_out_what_is_dead(server):
    assert Tianyan("tianyan176-2").couplers() == server.couplers


def test_too_many_shots_are_refused_before_anything_is_sent(server, tmp_path):
    with pytest.raises(InputError, match="at most 100,000 shots"):
        run(tmp_path, shots=100_001)
    assert not server.jobs


@pytest.mark.parametrize(("key", "reason"), [("", "set TIANYAN"), ("wrong", "logging in failed")])
def test_the_key_comes_from_the_environment(server, monkeypatch, key, reason):
    monkeypatch.setenv(KEY_VARIABLE, key)
    with pytest.raises(InputError, match=reason):
        Tianyan("tianyan176-2")
