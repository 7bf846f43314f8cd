"""Settings for a process that is Strandline's own. Importing the package changes nothing in a user's."""

import ctypes
import os
import sys

from strandline.contract.parallel import available_cores

_KEPT_BYTES = 256 << 20
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8


def tune_process() -> None:
    """Call this before numpy and Arrow load."""
    # Runs use their own threads. This also saves starting a pool that stays idle.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[variable] = "1"
    # A thread that comes back from numpy would otherwise wait up to 5 ms for one that runs Python.
    sys.setswitchinterval(0.0005)
    # With one allocator, numpy reuses the memory that Arrow has freed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # glibc would hand freed memory back to the system, and each block of text or large array would be paged in anew.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_TRIM_THRESHOLD, 2 * _KEPT_BYTES)
        if not mallopt(_MMAP_THRESHOLD, _KEPT_BYTES):
            mallopt(_MMAP_THRESHOLD, 32 << 20)  # The most that glibc took before 2.35.
        # Threads that share an arena reuse each other's memory.
        mallopt(_ARENA_MAX, 1 + available_cores() // 4)
