"""The state vector on a PyTorch device, such as a GPU."""

from functools import reduce

import numpy as np
import torch
from torch import Tensor

from hepsift.quantum.gates import MATRICES
from hepsift.quantum.sweep import RY, RZ, Engine, Pairs, Stages, cz_signs
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

GROUP = 4  # qubits whose Ry gates are one matrix product


def _spins(qubits: int) -> Array:
    """-1/2 or +1/2, by basis state and qubit."""
    return (np.arange(2**qubits)[:, None] >> np.arange(qubits) & 1) - 0.5


def free_memory(device: str) -> int | None:
    """The free bytes of an accelerator, or None for main memory. Refuses an unusable device."""
    try:
        probe = torch.ones(1, dtype=torch.complex128, device=device)
        probe.cpu()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        raise InputError(
            f"PyTorch cannot compute in double precision on the device {device!r}: "
            f"{str(error).splitlines()[0]}. Leave `device` out to train on the CPU."
        ) from None
    return torch.cuda.mem_get_info(probe.device)[0] if probe.is_cuda else None


class TorchEngine(Engine):
    xp = torch

    def __init__(self, stages: Stages, device: str) -> None:
        super().__init__(stages)
        self._device, n = device, stages.qubits
        self.ket, self.bra, self._spare = torch.zeros(
            (3, 2**n), dtype=torch.complex128, device=device
        )
        self._signs = {pairs: self.put(cz_signs(pairs, n)) for pairs in set(stages.pairs)}
        self._groups = [slice(first, min(first + GROUP, n)) for first in range(0, n, GROUP)]
        self._low, self._high = self.put(_spins(n // 2)), self.put(_spins(n - n // 2))

    def put(self, vector: Array) -> Tensor:
        return torch.as_tensor(vector, device=self._device)

    def state(self) -> Array:
        return np.asarray(self.ket.cpu())

    def apply(self, angles: Array, pairs: Pairs) -> None:
        for group in self._groups:
            self.ket = self._tilted(self.ket, angles[RY, group])
        self._multiply_by_diagonal(self.ket, angles[RZ], pairs)

    def undo(self, angles: Array, pairs: Pairs) -> Array:
        currents = self._halves(torch.mul(self.ket.conj(), self.bra, out=self._spare)).imag
        phase_slopes = torch.cat([currents.sum(0) @ self._low, currents.sum(1) @ self._high])
        for vector in (self.ket, self.bra):
            self._multiply_by_diagonal(vector, -angles[RZ], pairs)
        grams = []
        for group in self._groups:
            self.ket = self._tilted(self.ket, -angles[RY, group])
            self.bra = self._tilted(self.bra, -angles[RY, group])
            size = 2 ** (group.stop - group.start)
            bra, ket = (torch.view_as_real(v).view(size, -1) for v in (self.bra, self.ket))
            grams.append(bra @ ket.T)
        tilt_slopes = []
        for gram in grams:
            states = np.arange(len(gram))[:, None]
            spins = _spins(len(gram).bit_length() - 1)
            flipped = states ^ 1 << np.arange(spins.shape[1])
            tilt_slopes.append((gram.cpu().numpy()[states, flipped] * spins).sum(0))
        return np.stack([np.concatenate(tilt_slopes), phase_slopes.cpu().numpy()])

    def _tilted(self, vector: Tensor, angles: Array) -> Tensor:
        """Ry on the lowest qubits, which become the highest: a round of groups restores order."""
        rotation = self.put(reduce(np.kron, MATRICES["ry"](angles[::-1])))
        result: Tensor = self._spare
        self._spare = vector
        size = len(rotation)
        torch.matmul(rotation, vector.view(-1, size).T, out=result.view(size, -1))
        return result

    def _halves(self, vector: Tensor) -> Tensor:
        return vector.view(len(self._high), len(self._low))

    def _multiply_by_diagonal(self, vector: Tensor, angles: Array, pairs: Pairs) -> None:
        low, high = self.put(angles).split([self._low.shape[1], self._high.shape[1]])
        self._halves(vector).mul_(torch.exp(1j * (self._low @ low)))
        self._halves(vector).mul_(torch.exp(1j * (self._high @ high))[:, None])
        torch.view_as_real(vector).mul_(self._signs[pairs][:, None])
