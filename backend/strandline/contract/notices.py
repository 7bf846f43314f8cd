"""Whatever a run dropped, assumed or matched loosely.

Readers and pipelines call `notify`; the run collects the notices and every surface shows them.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal

Level = Literal["info", "warning"]


@dataclass(frozen=True)
class Notice:
    code: str
    message: str
    count: int = 1
    level: Level = "info"


_collected: ContextVar[list[Notice] | None] = ContextVar("notices", default=None)


def notify(code: str, message: str, *, count: int = 1, level: Level = "info") -> None:
    """Record a notice about `count` things. A warning is one that could change a conclusion."""
    collected = _collected.get()
    notice = Notice(code, message, int(count), level)
    # A file may be read twice in one run; its notices should not be.
    if collected is not None and notice not in collected:
        collected.append(notice)


def pass_on(notices: Iterable[Notice]) -> None:
    """Record notices that were collected on another thread or machine."""
    for notice in notices:
        notify(notice.code, notice.message, count=notice.count, level=notice.level)


@contextmanager
def collect_notices() -> Iterator[list[Notice]]:
    """Gather the notices raised inside the block, in order."""
    collected: list[Notice] = []
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)
