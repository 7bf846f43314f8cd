"""Settings for a process that is Strandline's own. Importing the package changes nothing in a user's."""

import os

_KEPT_BYTES = 30 << 20


def tune_process() -> None:
    """Call this before numpy and Arrow load."""
    # Runs use their own threads. This also saves starting a pool that stays idle.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[variable] = "1"
    # With one allocator, numpy reuses the memory that Arrow has freed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # glibc hands freed memory back to the system beyond twice the largest block that it has freed. Each block of text
    # would then be paged in anew, which costs a third of the reading time. This one is never touched, so it is free.
    bytes(_KEPT_BYTES)
