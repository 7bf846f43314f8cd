"""Compiled loops, cached once per machine and release.

Kernels are serial and release the GIL; `parallel.map_chunks` spreads them over threads. Give them
numbers and contiguous, writable arrays of fixed types, because each other layout compiles again.
"""

import hashlib
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
from numba.core import event
from platformdirs import user_cache_path

from strandline.contract.progress import report_progress

Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (strandline[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(*, fastmath: bool = False, inline: bool = False) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, *, fastmath: bool = False, inline: bool = False) -> Any:
    """Compile a function with numba. Division by zero follows numpy: no exception, no hidden test.

    `fastmath` lets sums be reordered so that they vectorise; NaN and infinity keep their meaning.
    """

    def compiled(function: Function) -> Function:
        compiler = numba.njit(
            cache=True,
            nogil=True,
            error_model="numpy",
            fastmath={"reassoc", "contract", "arcp", "nsz"} if fastmath else False,
            inline="always" if inline else "never",
            # A caller would otherwise reach one copy when just compiled, and another, summing in another order,
            # when loaded from the cache.
            forceinline=fastmath,
        )
        # numba reads this setting when a cache is made; other users of numba keep their own.
        previous = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(cache_folder() / "kernels" / _fingerprint(function.__module__))
        try:
            return cast(Function, compiler(function))
        finally:
            numba.config.CACHE_DIR = previous

    return compiled if function is None else compiled(function)


def cache_folder() -> Path:
    return Path(os.environ.get("STRANDLINE_CACHE_DIR") or user_cache_path("strandline"))


@cache
def _fingerprint(module: str) -> str:
    """Hash a module with all it imports from this package: numba misses changes to a callee's file."""
    seen, unread = set(), [module]
    while unread:
        if (name := unread.pop()) not in seen:
            seen.add(name)
            for parent, names in _IMPORT.findall(_source(name)):
                unread += [parent, *(f"{parent}.{child}" for child in re.findall(r"\w+", names))]
    text = numba.__version__ + "".join(_source(name) for name in sorted(seen))
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@cache
def _source(module: str) -> str:
    path = _SOURCE_ROOT.joinpath(*module.split(".")).with_suffix(".py")
    return path.read_text(encoding="utf-8") if path.is_file() else ""


COMPILING = "Compiling (once on this machine)"


class _AnnounceCompiling(event.Listener):  # type: ignore[misc]
    """Explain the one slow first run."""

    def on_start(self, _: object) -> None:
        report_progress(COMPILING)

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _AnnounceCompiling())
