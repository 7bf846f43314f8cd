"""GTF and GFF3: features of any type, with their attributes. Positions are 1-based and inclusive."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, clipped
from strandline.contract.inputs import Source
from strandline.contract.kernels import kernel
from strandline.formats.tables.columns import TextBlock, text_blocks

_NAME = pa.dictionary(pa.int32(), pa.string())
_COLUMNS = {
    "sequence": _NAME,
    "source": None,
    "type": _NAME,
    "start": pa.int64(),
    "end": pa.int64(),
    "score": None,
    "strand": _NAME,
    "phase": None,
    "attributes": pa.string(),
}
_SEQUENCES = re.compile(rb"\n(?:##FASTA|>)")
_UNDECODED = "\N{REPLACEMENT CHARACTER}"
_GTF_PAIR = re.compile(r'([^\s;"]+)\s+(?:"([^"]*)"|([^;]*))')


@dataclass(frozen=True)
class Features:
    """Consecutive features of a file: sequence, type, start, end, strand and the text of the attributes."""

    table: pa.RecordBatch
    gff3: bool
    block: TextBlock

    def rows_of(self, types: Collection[str]) -> IntArray:
        """The rows of these feature types, in any letter case."""
        wanted, column = {name.casefold() for name in types}, self.table["type"]
        fits = np.array([name.casefold() in wanted for name in column.dictionary.to_pylist()])
        return np.flatnonzero(fits[column.indices.to_numpy()])


def feature_blocks(source: Source) -> Iterator[Features]:
    """A file's features, a block at a time, up to a GFF3's sequences: ``##FASTA``, or a line that starts with ``>``."""
    gff3 = None
    for block in text_blocks(source):
        text, has_sequences = block.text, False
        if (b"#" in text or b">" in text) and (sequences := _SEQUENCES.search(b"\n" + text)):
            text, has_sequences = text[: sequences.start()], True
        if b"#" in text:
            # Ensembl closes every gene with ###. Blank lines keep the numbering and the fast parser.
            text = re.sub(rb"\n#[^\n]*", b"\n", text)
        if not text.isascii():
            # GFF3 allows a note in any encoding. Only a value that is asked for must be UTF-8.
            text = text.decode(errors="replace").encode()
        block = replace(block, text=text)
        if len(table := block.parse(_COLUMNS, expected="a GTF or GFF3 file")):
            (rows,) = table.combine_chunks().to_batches()
            gff3 = _is_gff3(rows["attributes"]) if gff3 is None else gff3
            _check(rows, block)
            yield Features(rows, gff3, block)
        if has_sequences:
            break
    if gff3 is None:
        raise InputError(
            "The annotation holds no features.", code="empty-file", source=source.name, hint="Give a GTF or GFF3 file."
        )


def _is_gff3(attributes: pa.Array) -> bool:
    return bool(pc.any(pc.match_substring_regex(attributes[:1000], r'^"?\s*[^\s=;"]+=')).as_py())


def _check(rows: pa.RecordBatch, block: TextBlock) -> None:
    start, end = rows["start"].to_numpy(), rows["end"].to_numpy()
    if len(wrong := np.flatnonzero((start < 1) | (end < start))):
        raise block.error(
            int(wrong[0]),
            f"This feature runs from {start[wrong[0]]} to {end[wrong[0]]}.",
            code="bad-interval",
            hint="In GTF and GFF3, positions count from 1 and the start is never past the end, on either strand.",
        )
    for code, strand in enumerate(rows["strand"].dictionary.to_pylist()):
        if strand not in ("+", "-", ".", "?"):
            raise block.error(
                int(np.argmax(rows["strand"].indices.to_numpy() == code)),
                f"The strand is {clipped(strand)!r}.",
                code="bad-strand",
                hint="Write +, - or a full stop for unknown.",
            )


def attribute(attributes: pa.Array, key: str, *, gff3: bool, decoded: bool = True) -> pa.Array:
    """The first value of a key in each feature's attributes; "" where it is absent.

    A GFF3 value may be a list. To split it, ask for it not `decoded`, since ``%2C`` is a comma within a value.
    """
    if not len(attributes):
        return attributes
    _, offsets, text = (
        np.frombuffer(memoryview(buffer or b"").toreadonly(), np.uint8) for buffer in attributes.buffers()
    )
    bounds = offsets.view(np.int32)[attributes.offset :][: len(attributes) + 1]
    ends, found = np.zeros(len(bounds), np.int32), np.empty(len(text), np.uint8)
    _copy_values(text, bounds, np.frombuffer((key + ("=" if gff3 else " ")).encode(), np.uint8), gff3, found, ends)
    values = pa.StringArray.from_buffers(len(attributes), pa.py_buffer(ends), pa.py_buffer(found[: ends[-1]].copy()))
    if _UNDECODED.encode() in found[: ends[-1]].tobytes():
        value = values.filter(pc.match_substring(values, _UNDECODED))[0].as_py()
        message = f"The annotation's {key} {clipped(value)!r} is not UTF-8 text."
        raise InputError(message, code="not-utf8", field="annotation", hint="Save the file as UTF-8.")
    return percent_decoded(values) if gff3 and decoded else values


_SPACE, _QUOTE, _SEMICOLON = b' ";'


@kernel
def _copy_values(text: IntArray, bounds: IntArray, key: IntArray, gff3: bool, found: IntArray, ends: IntArray) -> None:
    """Arrow's regular expressions would take longer over this than parsing the whole file does."""
    filled = 0
    for row in range(len(bounds) - 1):
        at, stop = bounds[row], bounds[row + 1]
        while at < stop:
            while at < stop and (text[at] == _SPACE or text[at] == _QUOTE):
                at += 1
            matched = 0
            while matched < len(key) and at < stop and text[at] == key[matched]:
                at, matched = at + 1, matched + 1
            first, quoted = at, False
            while at < stop and (quoted or text[at] != _SEMICOLON):
                quoted ^= not gff3 and text[at] == _QUOTE
                at += 1
            if matched == len(key):
                while first < at and (text[first] == _SPACE or text[first] == _QUOTE):
                    first += 1
                while first < at and (text[at - 1] == _SPACE or text[at - 1] == _QUOTE):
                    at -= 1
                for letter in range(first, at):
                    found[filled] = text[letter]
                    filled += 1
                break
            at += 1
        ends[row + 1] = filled


def percent_decoded(values: pa.Array) -> pa.Array:
    escaped = pc.match_substring(values, "%")
    plain = pa.array([unquote(value) for value in values.filter(escaped).to_pylist()], values.type)
    return pc.replace_with_mask(values, escaped, plain)


def parse_attributes(text: str, *, gff3: bool) -> dict[str, list[str]]:
    """Every key of one feature with all its values."""
    found: dict[str, list[str]] = {}
    if gff3:
        for key, _, values in (pair.strip().partition("=") for pair in text.split(";") if "=" in pair):
            found.setdefault(unquote(key), []).extend(map(unquote, values.split(",")))
    else:
        for key, quoted, bare in _GTF_PAIR.findall(text):
            found.setdefault(key, []).append(quoted or bare.strip())
    return found


def read_features(source: Source, *, types: Collection[str] | None = None, keys: Sequence[str] = ()) -> pd.DataFrame:
    """Features in file order: sequence, type, start, end, strand (``+``, ``-`` or ``.``) and line.

    Each of the attribute `keys` adds a column with its first value, "" where a feature lacks it.
    """
    parts = []
    for features in feature_blocks(source):
        rows = np.arange(len(features.table)) if types is None else features.rows_of(types)
        table = features.table.take(rows)
        sequence = table["sequence"].dictionary_decode()
        columns = {
            "sequence": percent_decoded(sequence) if features.gff3 else sequence,
            "type": table["type"].dictionary_decode(),
            "start": table["start"],
            "end": table["end"],
            "strand": pc.replace_substring(table["strand"].dictionary_decode(), "?", "."),
            "line": np.array([line for line, _ in features.block.data_lines])[rows],
        }
        parts.append(pa.table(columns | {key: attribute(table["attributes"], key, gff3=features.gff3) for key in keys}))
    frame: pd.DataFrame = pa.concat_tables(parts).to_pandas(use_threads=False)
    return frame
