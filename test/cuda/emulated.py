"""Reads the counters and sets the options of emulator/include/Emulator.h."""

import contextlib
import ctypes

from croton.tool import TOOL

# It exists where Croton was built with the CUDA Toolkit.
NVCC_CHECK = TOOL.with_name("croton-nvcc-check")

NAMES = (
    *("launches", "libraryCalls", "transfers", "bytesToDevice", "bytesToHost"),
    *("synchronizations", "hostCalls", "graphLaunches", "graphCaptures"),
    *("allocations", "liveBytes"),
)


class Counters(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_int64) for name in NAMES)


def count_work(library, action):
    """What each counter gains during `action()`. `library` is one that croton-emulate built."""
    read = ctypes.CDLL(library).croton_emulator_counters
    read.restype = Counters
    before = read()
    action()
    after = read()
    return {name: getattr(after, name) - getattr(before, name) for name in NAMES}


@contextlib.contextmanager
def emulating(library, architecture, seed):
    """Models that are created inside see an sm_80 or an sm_90, with this order of threads."""
    emulator = ctypes.CDLL(library)
    emulator.croton_emulator_seed(ctypes.c_uint64(seed))
    emulator.croton_emulator_set_architecture(architecture)
    try:
        yield
    finally:
        emulator.croton_emulator_set_architecture(90)
