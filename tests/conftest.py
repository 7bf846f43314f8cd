import os

from hypothesis import settings

# Tests run beside each other; BLAS pools would only fight over the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("strandline", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("strandline")


def pytest_make_parametrize_id(val, argname):
    """Compressed bytes hold the time, so they would name a test differently in each worker."""
    return argname if isinstance(val, bytes) or (isinstance(val, str) and len(val) > 60) else None


_QUICK_FOLDERS = {"analyses", "contract", "formats", "genome", "inputs", "results", "stats"}


def pytest_itemcollected(item):
    if item.path.relative_to(item.config.rootpath).parts[1] in _QUICK_FOLDERS and not item.get_closest_marker("slow"):
        item.add_marker("quick")
