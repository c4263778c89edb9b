"""Tianyan's server, standing in for the HTTP transport under cqlib's own classes."""

import json

import numpy as np
import requests
from support.circuits import qcis_outcomes

from hepsift.quantum.tianyan import KEY_VARIABLE

KEY = "secret-login-key"


class Server:
    """A ring of ten qubits with a dead qubit and a dead coupler. Its jobs run in cqlib."""

    def __init__(self, monkeypatch):
        self.jobs, self.batches, self.accepts, self.finished = {}, [], np.inf, True
        self.config = {
            "overview": {
                "coupler_map": {f"G{q}": [f"Q{q}", f"Q{(q + 1) % 10}"] for q in range(10)}
            },
            "disabledQubits": "Q0",
            "disabledCouplers": "G1",
        }
        self.couplers = [(q, q + 1) for q in range(2, 9)]
        monkeypatch.setenv(KEY_VARIABLE, KEY)
        monkeypatch.setattr(requests.Session, "send", self.send)

    def send(self, request, **options):
        reply = requests.Response()
        data = self.answer(request.path_url, request.body)
        reply.status_code = 200
        reply._content = json.dumps({"code": int(data is None), "data": data}).encode()
        return reply

    def answer(self, path, body):
        if "oauth2" in path:
            return {"access_token": "secret-token"} if KEY in body else None
        if "download/config" in path:
            return json.dumps(self.config)
        body = json.loads(body)
        if path.endswith("/submit"):
            if len(self.batches) >= self.accepts:
                raise requests.ConnectionError("the line dropped")
            self.batches.append(len(body["circuit"]))
            return {"query_ids": [self.start(text, body["shots"]) for text in body["circuit"]]}
        assert len(body["query_ids"]) <= 50
        results = [self.jobs[job] for job in reversed(body["query_ids"])]
        return {"experimentResultModelList": results if self.finished else []}

    def start(self, text, shots):
        job = str(1000 + len(self.jobs))
        measured, chances = qcis_outcomes(text)
        outcomes = np.random.default_rng(int(job)).choice(len(chances), shots, p=chances)
        bits = outcomes[:, None] >> np.argsort(measured) & 1
        self.jobs[job] = {
            "experimentTaskId": job,
            "resultStatus": [sorted(measured), *bits.tolist()],
        }
        return job
