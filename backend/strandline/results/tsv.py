"""Tables as TSV: a header row, missing as an empty field, and users' text kept as text."""

from collections.abc import Generator, Iterable

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from strandline.contract.parallel import map_stream
from strandline.formats.tables.workbook import FORMULA
from strandline.results.folder import ResultFolder

_QUOTED = b'"\t\r\n'
_UNQUOTED = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none", batch_size=4_096)


def table_as_tsv(result: ResultFolder, name: str, rows: int = 65_536) -> Generator[bytes]:
    result.table_path(name)
    return blocks_as_tsv([column.name for column in result.tables[name].columns], result.batches(name, rows=rows))


def frame_as_tsv(frame: pd.DataFrame, rows: int = 65_536) -> Generator[bytes]:
    table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
    return blocks_as_tsv(table.column_names, table.to_batches(rows))


def blocks_as_tsv(header: list[str], blocks: Iterable[pa.RecordBatch]) -> Generator[bytes]:
    yield ("\t".join(as_fields(pa.array(header, pa.string())).to_pylist()) + "\n").encode()
    yield from map_stream(_lines, blocks)


def as_fields(column: pa.Array) -> pa.Array:
    """Each value as it stands in a line, for a writer that knows a quicker way to make the lines."""
    return _quoted(_fields(column))


def _lines(block: pa.RecordBatch) -> bytes:
    fields = [_fields(column) for column in block.columns]
    # Arrow's writer is several times faster than joining, but it quotes all text or none.
    if any(_holds(column, _QUOTED) for column in fields):
        lines = pc.binary_join_element_wise(*map(_quoted, fields), "\t", null_handling="replace")
        return "".join(f"{line}\n" for line in lines.to_pylist()).encode()
    sink = pa.BufferOutputStream()
    pyarrow.csv.write_csv(pa.record_batch(fields, block.column_names), sink, _UNQUOTED)
    return bytes(sink.getvalue())


def _fields(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        return _fields(column.dictionary).take(column.indices)
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_nan(column), None, column)
    if pa.types.is_nested(column.type):
        return _fields(pc.binary_join(column.cast(pa.list_(pa.string())), ","))
    if _holds(column, b"-+=@") and pc.any(pc.match_substring_regex(column.unique(), FORMULA)).as_py():
        return pc.replace_substring_regex(column, FORMULA, r"'\0")
    return column


def _holds(column: pa.Array, characters: bytes) -> bool:
    """Whether any text may hold one of the characters. Searching the raw bytes is almost free."""
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return False
    text = bytes(column.buffers()[2] or b"")
    return any(character in text for character in characters)


def _quoted(column: pa.Array) -> pa.Array:
    text = column.cast(pa.string())
    if not _holds(column, _QUOTED):
        return text
    return pc.replace_substring_regex(pc.replace_substring(text, '"', '""'), r'(?s)^.*["\t\r\n].*$', r'"\0"')
