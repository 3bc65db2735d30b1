"""The device's random number generators. torch's own operations draw from the CPU's."""

from __future__ import annotations

import struct
from typing import Any

import torch

from drylane.triton.cuda.api import or_on_gpu
from drylane.triton.cuda.places import GPU
from drylane.triton.patches import Patches

_STATE = struct.Struct("<2Q")


class Generator(torch.Generator):
    """Kernels that draw their own numbers take Philox's seed and offset from it."""

    device, _offset = GPU, 0

    def manual_seed(self, seed: int) -> Any:
        self._offset = 0
        return super().manual_seed(int(seed))

    def get_offset(self) -> int:
        return self._offset

    def set_offset(self, offset: int) -> None:
        self._offset = offset


class DefaultGenerator(Generator):
    """Its state has the layout of a GPU's, since libraries advance the offset in it."""

    def manual_seed(self, seed: int) -> Any:
        torch.default_generator.manual_seed(int(seed))
        return super().manual_seed(seed)

    def get_state(self) -> Any:
        state = _STATE.pack(self.initial_seed(), self._offset)
        return torch.tensor([*state], dtype=torch.uint8, device="cpu")

    def set_state(self, state: Any) -> None:
        seed, offset = _STATE.unpack(bytes(state.tolist()))
        Generator.manual_seed(self, seed).set_offset(offset)


def install(patches: Patches) -> None:
    generator = DefaultGenerator()
    Generator.manual_seed(generator, torch.initial_seed())

    def get_state(device: Any = None) -> Any:
        return torch.cat([generator.get_state(), torch.get_rng_state()])

    def set_state(state: Any, device: Any = None) -> None:
        generator.set_state(state[: _STATE.size])
        if len(state) > _STATE.size:
            torch.set_rng_state(state[_STATE.size :].clone())

    for module in (torch.cuda, torch.cuda.random):
        patches.set(
            module,
            manual_seed=lambda seed: generator.manual_seed(seed),
            manual_seed_all=lambda seed: generator.manual_seed(seed),
            initial_seed=lambda: generator.initial_seed(),
            get_rng_state=get_state,
            get_rng_state_all=lambda: [get_state()],
            set_rng_state=set_state,
            set_rng_state_all=lambda states: set_state(states[0]),
        )
    patches.set(torch.cuda, default_generators=(generator,))
    patches.set(torch, Generator=or_on_gpu(torch.Generator, Generator, "cpu"))
