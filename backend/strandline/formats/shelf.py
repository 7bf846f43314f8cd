"""What a run needs again later, but would fill the memory meanwhile."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Sequence
from typing import Any, TypeVar

from isal import isal_zlib

Item = TypeVar("Item")


class Shelf(Sequence[Item]):
    """A list that keeps its items in a scratch file. Any thread may read it."""

    def __init__(self, *, compressed: bool) -> None:
        self._compressed, self._ends = compressed, [0]
        self._scratch = tempfile.TemporaryFile(prefix="strandline-shelf-")  # noqa: SIM115
        weakref.finalize(self, self._scratch.close)

    def append(self, item: Item) -> None:
        stored = pickle.dumps(item, pickle.HIGHEST_PROTOCOL)
        self._scratch.write(isal_zlib.compress(stored, 1) if self._compressed else stored)
        self._scratch.flush()
        self._ends.append(self._scratch.tell())

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, at: Any) -> Any:
        at = range(len(self))[at]
        stored = os.pread(self._scratch.fileno(), self._ends[at + 1] - self._ends[at], self._ends[at])
        return pickle.loads(isal_zlib.decompress(stored) if self._compressed else stored)
