"""Read bigWig, through pybigtools."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from strandline.contract.parallel import spans
from strandline.formats.coverage import Runs, Track, assemble_track, check_size, equal_runs

_MAGIC = b"\x26\xfc\x8f\x88"
_WINDOW = 1 << 21
_INDEX_HEADER = 48


def is_bigwig(source: Source) -> bool:
    with source.path.open("rb") as stream:
        return stream.read(4) in (_MAGIC, _MAGIC[::-1])


def read_bigwig(source: Source, most_blocks: int | None = None) -> Track:
    import pybigtools

    try:
        _check_index(source.path)
        with source.path.open("rb") as stream, pybigtools.open(stream) as stored:
            lengths: dict[str, int] = stored.chroms()
            check_size(source.name, list(lengths.values()))
            windows = [(name, window) for name, length in lengths.items() for window in spans(length, _WINDOW)]
            return assemble_track(
                source.name, list(lengths), _runs(stored, list(lengths), windows[: most_blocks and 4 * most_blocks])
            )
    except (InputError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException:  # The library reports some damage as a Rust panic, which is no Exception.
        raise InputError(
            "This bigWig file is cut short or damaged.",
            code="damaged-file",
            source=source.name,
            hint="Copy or download it again.",
        ) from None


def _check_index(path: Path) -> None:
    """The library makes room for whatever sizes the file states, and an impossible one would end the process."""
    size = path.stat().st_size
    with path.open("rb") as stream:
        head = stream.read(32)
        order = "<" if head.startswith(_MAGIC) else ">"
        names_at, index_at = struct.unpack(order + "8xQ8xQ", head)
        stream.seek(names_at)
        if struct.unpack(order + "16xQ", stream.read(24))[0] > size:
            raise ValueError("There are more names than the file can hold.")
        nodes, unvisited = [index_at + _INDEX_HEADER], size
        while nodes:
            stream.seek(nodes.pop())
            is_leaf, count = struct.unpack(order + "?xH", stream.read(4))
            item = struct.Struct(order + ("16xQQ" if is_leaf else "16xQ"))
            items = list(item.iter_unpack(stream.read(count * item.size)))
            # An index that leads back to itself would be larger than the file.
            unvisited -= 4 + count * item.size
            if unvisited < 0 or len(items) < count or any(sum(extent) > size for extent in items):
                raise ValueError("The index points outside the file.")
            nodes += [] if is_leaf else [child for (child,) in items]


def _runs(stored: Any, names: list[str], windows: list[tuple[str, slice]]) -> Iterator[Runs]:
    numbers = {name: number for number, name in enumerate(names)}
    for name, window in windows:
        values = stored.values(name, window.start, window.stop, fillna=0).astype(np.float32)
        start, end = equal_runs(values)
        no_lines = np.zeros_like(start)
        yield Runs(
            no_lines + numbers[name], start + window.start, end + window.start, values[start], no_lines, no_lines
        )
