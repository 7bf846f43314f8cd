"""Check the arguments, call the analysis, and record how its result was made."""

import inspect
import platform
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from strandline.contract.declaration import Analysis
from strandline.contract.errors import InputError
from strandline.contract.inputs import Input
from strandline.contract.notices import Notice, collect_notices
from strandline.contract.parallel import available_cores, use_threads
from strandline.contract.parameters import grouped, validated
from strandline.contract.progress import ProgressListener, listen_to_progress, report_progress
from strandline.results.preview import Preview
from strandline.results.result import Result
from strandline.running.cluster import use_cluster
from strandline.running.handles import gather, unpacked
from strandline.running.provenance import recording
from strandline.version import __version__

_RECORDED_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "pyarrow", "pysam", "sklearn", "pydeseq2", "mappy")
_NOTICES_PER_CODE = 5


def run(
    analysis: Analysis,
    inputs: Mapping[str, Any],
    parameters: Mapping[str, Any],
    *,
    threads: int | None = None,
    cluster: Any = None,
    progress: ProgressListener | None = None,
) -> Result:
    """Run an analysis in this process.

    Each input is a path, a `Source`, a list of those, a `Result` or a loaded object. `threads` defaults
    to all cores; `cluster` is as for `use_cluster`. Neither changes the result.
    """
    started = time.perf_counter()
    settings = validated(analysis.parameter_model, parameters)
    handles = gather(analysis, inputs)
    if threads is not None and threads < 1:
        raise InputError("A run needs at least one thread.", code="bad-parameter", field="threads")
    threads = threads or available_cores()
    with listen_to_progress(progress), use_threads(threads), use_cluster(cluster) as sent, collect_notices() as notices:
        report_progress("Reading the inputs")
        with _opened(analysis, handles) as arguments, _one_blas_thread(), recording(handles, threads, sent) as recorded:
            result: Result = analysis.function(**arguments, **grouped(analysis.function, settings))
    libraries = {name: sys.modules[name].__version__ for name in _RECORDED_LIBRARIES if name in sys.modules}
    result.declaration = analysis
    result.manifest = result.manifest.model_copy(
        update={
            "analysis": analysis.name,
            "title": analysis.title,
            "method_version": analysis.version,
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": round(time.perf_counter() - started, 3),
            "parameters": settings,
            "inputs": recorded,
            "versions": {"strandline": __version__, "python": platform.python_version(), **libraries},
            "notices": _condensed(notices),
            "citations": list(analysis.cite),
        }
    )
    return result


def preview(analysis: Analysis, inputs: Mapping[str, Any], parameters: Mapping[str, Any]) -> Preview:
    """Say how the inputs are understood. The preview is empty until the inputs that it needs are given."""
    settings = validated(analysis.parameter_model, parameters, partial=True)
    handles = gather(analysis, inputs, partial=True)
    if analysis.preview is None:
        return Preview()
    takes = inspect.signature(analysis.preview).parameters
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in takes.values())
    keywords = grouped(analysis.function, settings)
    wanted = [*analysis.inputs, *keywords] if takes_all else list(takes)
    if any(slot.required and name in wanted and name not in handles for name, slot in analysis.inputs.items()):
        return Preview()
    needed = {name: handle for name, handle in handles.items() if name in wanted}
    with collect_notices() as notices, _opened(analysis, needed) as arguments:
        available = arguments | settings | keywords
        seen: Preview = analysis.preview(**{name: available.get(name) for name in wanted})
    return seen.model_copy(update={"notices": _condensed(notices)})


@contextmanager
def _opened(analysis: Analysis, handles: Mapping[str, Input]) -> Iterator[dict[str, Any]]:
    with tempfile.TemporaryDirectory(prefix="strandline-inputs-") as scratch:
        yield {name: unpacked(analysis.inputs[name], handle, Path(scratch)) for name, handle in handles.items()}


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """A product split over threads is summed in another order, which would change the last digits."""
    # threadpoolctl limits only libraries that are loaded, and SciPy brings a BLAS of its own.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        yield


def _condensed(notices: list[Notice]) -> list[Notice]:
    """Warnings first; and one notice about each of a thousand files becomes a few and a count."""
    by_code: defaultdict[str, list[Notice]] = defaultdict(list)
    for notice in notices:
        by_code[notice.code].append(notice)
    kept = []
    for code, alike in by_code.items():
        kept += alike[:_NOTICES_PER_CODE]
        if rest := alike[_NOTICES_PER_CODE:]:
            message = f"{len(rest):,} more notices like: {rest[0].message}"
            kept.append(Notice(code, message, sum(notice.count for notice in rest), rest[0].level))
    return sorted(kept, key=lambda notice: notice.level != "warning")
