"""Counts such as ``1.250``, which is how much of Europe writes 1250."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import pandas as pd
import pyarrow.compute as pc

from strandline.contract.inputs import Source
from strandline.formats.tables.columns import TextBlock
from strandline.formats.tables.numbers import POINT_GROUPED, DoubtfulMarkError
from strandline.formats.tables.table import TextTable, stream_table

# It starts at the point, because a literal is searched for many times faster than a digit.
_LOOKS_GROUPED = re.compile(rb"\.(?:(?<=\b[1-9]\.)|(?<=\b[1-9]\d\.)|(?<=\b[1-9]\d\d\.))\d{3}\b")
_POINT_IS_DECIMAL = r"\.\d|^\d{4,}$"
_POINT_IS_NOT_DECIMAL = r",\d|\.\d{3}\."

Parsed = TypeVar("Parsed")


@dataclass
class CountCheck:
    """Refuses such a count unless another, anywhere in the file, shows what a point means.

    The file is searched for one only when the first such count is met.
    """

    source: Source | pd.DataFrame | TextTable
    """A table that was read whole stands for its file, whose columns it may number otherwise."""
    columns: Sequence[int]
    settled: bool = False

    def table(self, table: TextTable) -> None:
        if self._is_open() and pc.any(pc.match_substring_regex(table.arrow(self.columns), POINT_GROUPED)).as_py():
            self._settle()

    def before(self, parse: Callable[[TextBlock, str], Parsed]) -> Callable[[TextBlock, str], Parsed]:
        """A quick parser that checks each block first."""

        def checked(block: TextBlock, separator: str) -> Parsed:
            if self._is_open() and b"." in block.text and _LOOKS_GROUPED.search(block.text):
                self._settle()
            return parse(block, separator)

        return checked

    def _is_open(self) -> bool:
        return len(self.columns) > 0 and not self.settled

    def _settle(self) -> None:
        doubt = None
        for table in [self.source] if isinstance(self.source, TextTable) else stream_table(self.source):
            cells = table.arrow(self.columns)
            grouped = pc.match_substring_regex(cells, POINT_GROUPED)
            if pc.any(pc.match_substring_regex(cells.filter(pc.invert(grouped)), _POINT_IS_DECIMAL)).as_py():
                break
            # A decimal comma settles only its own block, whose numbers are read together.
            first = pc.index(grouped, True).as_py()
            if not doubt and first >= 0 and not pc.any(pc.match_substring_regex(cells, _POINT_IS_NOT_DECIMAL)).as_py():
                doubt = table.not_a_number(DoubtfulMarkError(first), self.columns)
        else:
            if doubt:
                raise doubt
        self.settled = True
