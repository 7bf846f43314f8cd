"""Compiled loops, cached once per machine and release.

Kernels are serial and release the GIL; `parallel.map_chunks` spreads them over threads. Give them
numbers and contiguous, writable arrays of fixed types, because each other layout compiles again.
The cache only saves time: one that is read-only, damaged or full never stops a run.
"""

import hashlib
import os
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, Self, TypeVar, cast, overload

import numba
from numba.core import event
from numba.core.caching import UserProvidedCacheLocator
from platformdirs import user_cache_path

from strandline.contract.progress import report_progress

Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (strandline[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_settings_lock = threading.Lock()


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(*, fastmath: bool = False, inline: bool = False) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, *, fastmath: bool = False, inline: bool = False) -> Any:
    """Compile a function with numba. Division by zero follows numpy: no exception, no hidden test.

    `fastmath` lets sums be reordered so that they vectorise; NaN and infinity keep their meaning.
    """

    def compiled(function: Function) -> Function:
        if numba.config.DISABLE_JIT:
            return function
        dispatcher = numba.njit(
            nogil=True,
            error_model="numpy",
            fastmath={"reassoc", "contract", "arcp", "nsz"} if fastmath else False,
            inline="always" if inline else "never",
            # A caller would otherwise reach one copy when just compiled, and another, summing in another order,
            # when loaded from the cache.
            forceinline=fastmath,
        )(function)
        _cache_with(dispatcher, InCacheFolder)
        dispatcher.compile = partial(_compile_despite_cache, dispatcher, dispatcher.compile)
        return cast(Function, dispatcher)

    return compiled if function is None else compiled(function)


class InCacheFolder(UserProvidedCacheLocator):  # type: ignore[misc]
    """Where a kernel is cached. numba's own locators pass over a folder that they can only read."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._folder = cache_folder() / "kernels" / _fingerprint(function.__module__)

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> Self:
        return cls(function, file)

    def get_cache_path(self) -> str:
        return str(self._folder)


class Nowhere(InCacheFolder):
    """A cache that holds nothing and takes nothing."""

    def get_cache_path(self) -> str:
        return str(Path(__file__).with_name("no-cache"))

    def ensure_cache_path(self) -> None:
        raise PermissionError


def _cache_with(dispatcher: Any, locator: type[InCacheFolder]) -> None:
    # numba reads this setting when a cache is made; other users of numba keep their own.
    with _settings_lock:
        previous = numba.config.CACHE_LOCATOR_CLASSES
        numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.{locator.__name__}"
        try:
            dispatcher.enable_caching()
        finally:
            numba.config.CACHE_LOCATOR_CLASSES = previous


def _compile_despite_cache(dispatcher: Any, compile_for: Callable[[Any], Any], signature: Any) -> Any:
    """numba loads a kernel, or else compiles and stores it. Only a fault of the middle step is worth stopping for."""

    def attempt() -> Any:
        try:
            return compile_for(signature)
        except OSError:
            # If it was the storing that failed, numba now has the code in memory.
            return compile_for(signature)

    for cure in (_discard_entries, partial(_cache_with, locator=Nowhere)):
        misses = dispatcher.stats.cache_misses[signature]
        try:
            return attempt()
        except Exception:  # A damaged pickle can raise anything.
            if dispatcher.stats.cache_misses[signature] > misses:
                raise
            cure(dispatcher)
    return attempt()


def _discard_entries(dispatcher: Any) -> None:
    with suppress(OSError):
        for entry in Path(dispatcher.stats.cache_path).glob(f"*.{dispatcher.__name__}-*.nb[ic]"):
            entry.unlink()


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
    text = numba.__version__ + module + "".join(_source(name) for name in sorted(seen))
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
