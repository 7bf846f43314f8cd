"""CSV and wide matrices as text, made by Arrow a block at a time, with quotes only where they are needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strandline.formats.tables.workbook import FORMULA


@dataclass(frozen=True)
class Dialect:
    separator: str
    missing: str

    def header(self, names: Sequence[str]) -> bytes:
        return (self.separator.join(self._fields(pa.array(names, pa.string())).to_pylist()) + "\n").encode()

    def rows(self, columns: Sequence[Any]) -> bytes:
        """A column may be one text for all rows. Repeated texts are cheapest as a dictionary array."""
        fields = [column if isinstance(column, str) else self._fields(column) for column in columns]
        return _lines(pc.binary_join_element_wise(*fields, self.separator))

    def matrix(self, labels: pa.Array, values: np.ndarray) -> bytes:
        """A line for each label and row of `values`."""
        if not values.size:
            return self.rows([labels])
        # Most values are missing, so each run of those is one text. A last column ends the line.
        padded = np.pad(values, ((0, 0), (0, 1)))
        given = np.flatnonzero(padded == padded)
        ends = np.searchsorted(given, np.arange(1, len(values) + 1) * padded.shape[1])
        gaps = pc.binary_repeat(self.separator + self.missing, np.diff(given, prepend=-1) - 1)
        absent = np.zeros(len(given), bool)
        absent[ends - 1] = True
        coded = pa.array(padded.ravel()[given], mask=absent).dictionary_encode()
        texts = pc.binary_join_element_wise("", self._fields(coded.dictionary), self.separator).take(coded.indices)
        cells = pc.binary_join_element_wise(gaps, texts.fill_null(""), "")
        joined = pc.binary_join(pa.ListArray.from_arrays(pa.array(np.append(0, ends), pa.int32()), cells), "")
        return _lines(pc.binary_join_element_wise(self._fields(labels), joined, ""))

    def _fields(self, column: Any) -> pa.Array:
        column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else pa.array(column, from_pandas=True)
        if pa.types.is_dictionary(column.type):
            texts = self._fields(column.dictionary).take(column.indices)
        elif pa.types.is_boolean(column.type):
            texts = pc.if_else(column, "True", "False")
        elif pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            texts = column.cast(pa.string())
        else:
            texts = self._guarded(column.cast(pa.string()))
        return texts.fill_null(self.missing)

    def _guarded(self, texts: pa.Array) -> pa.Array:
        """Users' text stays one field, and a spreadsheet does not run it."""
        special = rf'["\r\n{self.separator}]'
        if pc.any(pc.match_substring_regex(texts, "^[-+=@].")).as_py():
            texts = pc.replace_substring_regex(texts, FORMULA, r"'\0")
        if not pc.any(quoted := pc.match_substring_regex(texts, special)).as_py():
            return texts
        return pc.if_else(
            quoted, pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', ""), texts
        )


CSV = Dialect(",", "NA")
TSV = Dialect("\t", "")


def repeated(texts: Any, rows: np.ndarray) -> pa.Array:
    """``texts[rows]``, without copying the texts."""
    return pa.DictionaryArray.from_arrays(pa.array(rows.ravel(), pa.int32()), pa.array(texts, pa.string()))


def _lines(lines: pa.Array) -> bytes:
    if not len(lines):
        return b""
    whole = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
    return bytes(whole[0].as_buffer()) + b"\n"
