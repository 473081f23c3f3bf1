"""The evaluator of the fast loops: the ros2_control controller's C++, called from Python.

setup.py builds it where there is a compiler. Elsewhere the `Corrector` gives the same numbers.
"""

import logging
import weakref
from ctypes import PyDLL, c_bool, c_char_p, c_double, c_size_t, c_void_p
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from math import nan
from pathlib import Path
from typing import NoReturn, TypeAlias

import numpy as np

from twin_node.common.signals import Array
from twin_node.core.compensation.corrector import Correction, Corrector

LIBRARY = Path(__file__).with_name(f"_compiled{EXTENSION_SUFFIXES[0]}")

_SIGNATURES = {
    "twin_create": (c_void_p, c_size_t),
    "twin_destroy": (None, c_void_p),
    "twin_receive": (c_char_p, c_void_p, c_char_p, c_size_t, c_double),
    "twin_step": (None, c_void_p, c_double, c_double, c_bool, c_void_p),
    "twin_doubt": (c_char_p, c_void_p, c_size_t, c_bool),
}
"""What each function returns, and then its arguments."""

_SLOW = (
    "corrections are evaluated in Python, which is several times slower. Install g++, and then "
    "twin_node again; `pip install -v` shows the build (%s)"
)

_log = logging.getLogger(__name__)


class PythonCorrector(Corrector):
    def step_packed(self, now: float, stamp: float, samples: bytes) -> tuple[bytes, bytes]:
        """`step`, from its four arrays as one run of doubles to the torques and the offsets."""
        torque, offset = self.step(now, stamp, *np.frombuffer(samples).reshape(4, -1))
        return torque.tobytes(), offset.tobytes()


class CompiledCorrector:
    """Each method does what the `PythonCorrector`'s does."""

    def __init__(self, library: PyDLL, joints: int) -> None:
        self.enabled, self._library, self._joints = True, library, joints
        self._handle, self._table = library.twin_create(joints), np.zeros((6, joints))
        self._address, self._step = self._table.ctypes.data, library.twin_step
        parts = self._table[:4], self._table[4], self._table[5]
        self._samples, self._torques, self._offsets = (part.data.cast("B") for part in parts)
        # Not at exit, when another thread may still ask for its doubts.
        weakref.finalize(self, library.twin_destroy, self._handle).atexit = False

    def __reduce__(self) -> NoReturn:
        raise TypeError("a running evaluator cannot be copied")  # Its pointers would dangle.

    def receive(self, message: bytes, now: float) -> None:
        if refusal := self._library.twin_receive(self._handle, message, len(message), now):
            raise ValueError(refusal.decode())

    def doubts(self) -> list[str | None]:
        return self._doubts(offset=False)

    def offset_doubts(self) -> list[str | None]:
        return self._doubts(offset=True)

    def step(
        self,
        now: float,
        stamp: float,
        position: Array,
        velocity: Array,
        reference_position: Array | None = None,
        reference_velocity: Array | None = None,
    ) -> Correction:
        table = self._table
        table[0], table[1] = position, velocity
        table[2] = nan if reference_position is None else reference_position
        table[3] = nan if reference_velocity is None else reference_velocity
        self._step(self._handle, now, stamp, self.enabled, self._address)
        return Correction(table[4].copy(), table[5].copy())

    def step_packed(self, now: float, stamp: float, samples: bytes) -> tuple[bytes, bytes]:
        self._samples[:] = samples
        self._step(self._handle, now, stamp, self.enabled, self._address)
        return self._torques.tobytes(), self._offsets.tobytes()

    def _doubts(self, offset: bool) -> list[str | None]:
        found = (self._library.twin_doubt(self._handle, j, offset) for j in range(self._joints))
        return [doubt and doubt.decode() for doubt in found]


Evaluator: TypeAlias = CompiledCorrector | PythonCorrector


def evaluator(joints: int) -> Evaluator:
    """The fastest that this installation has."""
    library = _opened(LIBRARY)
    return CompiledCorrector(library, joints) if library else PythonCorrector(joints)


@cache
def _opened(path: Path) -> PyDLL | None:
    """Its calls keep the GIL, so no thread sees half a step, and no step waits to get it back."""
    try:
        library = PyDLL(str(path))
    except OSError as error:
        _log.warning(_SLOW, error)
        return None
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library
