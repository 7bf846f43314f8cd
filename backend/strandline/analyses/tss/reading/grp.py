"""Artemis user plots (.grp): a ``# BASE name ...`` line, then a 1-based position and one column per track."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa

from strandline.contract.inputs import Source
from strandline.formats.coverage import CoverageTrack, Runs, assemble_track, check_size
from strandline.formats.tables.columns import TextBlock, text_blocks
from strandline.formats.text import open_bytes


def grp_columns(source: Source) -> list[str]:
    """The names of the tracks; none if the file is of another format. Repeated names are numbered."""
    with open_bytes(source) as stream:
        lines = stream.read(1 << 16).decode("utf-8-sig", errors="replace").splitlines()
    for line in filter(str.strip, lines):
        if not line.startswith("#"):
            break
        first, *names = line.lstrip("#").split() or [""]
        if first.upper() == "BASE":
            return [f"{name}_{at}" if names.count(name) > 1 else name for at, name in enumerate(names[:1000], 1)]
    return []


def read_grp(source: Source, column: str, most_blocks: int | None = None) -> CoverageTrack:
    """One column as a track. The format does not name its replicon."""
    columns = {"position": pa.float64()} | {
        f"value of {name}": pa.float32() if name == column else None for name in grp_columns(source)
    }

    def blocks() -> Iterator[Runs]:
        for block in islice(text_blocks(source), most_blocks):
            separator = "\t" if b"\t" in block.text[-200:] else " "
            if len(table := block.parse(columns, expected="a .grp file", separator=separator)):
                yield _runs(block, table)

    return assemble_track(source.name, [""], blocks())


def _runs(block: TextBlock, table: pa.Table) -> Runs:
    position, value = (column.to_numpy() for column in table.columns)
    if len(wrong := np.flatnonzero(~(position >= 1) | (position != np.floor(position)))):
        raise block.error(
            int(wrong[0]),
            f"The position is {position[wrong[0]]:g}, but .grp positions are whole numbers that start at 1.",
            code="position-zero" if position[wrong[0]] < 1 else "bad-position",
            hint="If the program that wrote this file counts from 0, add 1 to every position.",
        )
    check_size(block.source.name, position.max(keepdims=True))
    first = np.flatnonzero(np.r_[True, (value[1:] != value[:-1]) | (np.diff(position) != 1)])
    last = np.r_[first[1:], len(value)] - 1
    lines = _data_lines(block, len(value))
    start, end = position[first].astype(np.int32) - 1, position[last].astype(np.int32)
    return Runs(np.zeros_like(start), start, end, value[first], lines[first], lines[last])


def _data_lines(block: TextBlock, rows: int) -> np.ndarray:
    text = np.frombuffer(block.text, np.uint8)
    openings = text[np.r_[0, np.flatnonzero(text[:-1] == ord("\n")) + 1]]
    lines = block.first_line + np.flatnonzero((openings >= ord("0")) & (openings <= ord("9")))
    return lines if len(lines) == rows else np.array([line for line, _ in block.data_lines])
