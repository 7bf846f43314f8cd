"""GenBank flat files, through gb-io: the sequences, and the features as GFF3 would give them."""

import io
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pandas as pd

from strandline.contract.errors import InputError, clipped
from strandline.contract.inputs import Source
from strandline.formats.fasta import Piece, plain_bases
from strandline.formats.text import open_bytes, read_lines

_COLUMNS = ["sequence", "type", "start", "end", "strand", "line"]


def is_genbank(source: Source) -> bool:
    with open_bytes(source) as stream:
        return stream.read(1024).removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"LOCUS")


@contextmanager
def _explained(source: Source) -> Iterator[None]:
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException:  # The library reports some damage as a Rust panic, which is no Exception.
        raise InputError(
            "This GenBank file is cut short or damaged.",
            code="damaged-file",
            source=source.name,
            hint="Download it again as GenBank (full), or give FASTA and GFF3.",
        ) from None


def _record_texts(source: Source) -> Iterator[bytes]:
    """Without empty lines and trailing spaces, which the library refuses or takes for part of a value."""
    text = bytearray()
    for line in filter(None, map(str.rstrip, read_lines(source))):
        text += f"{line}\n".encode()
        if line == "//":
            yield bytes(text)
            text.clear()
    if text:
        yield bytes(text)


def _records(source: Source) -> Iterator[tuple[str, Any]]:
    """Each record under the first word of its VERSION, or else its LOCUS."""
    import gb_io

    seen = set()
    for text in _record_texts(source):
        with _explained(source):
            (record,) = gb_io.load(io.BytesIO(text))
            name = ((record.version or "").split() or [record.name or ""])[0]
        if not name or name in seen:
            message = f"A second record is called {clipped(name)!r}." if name else "A record has no name."
            hint = "Each record needs a VERSION or LOCUS of its own."
            raise InputError(message, code="sequence-name", source=source.name, hint=hint)
        seen.add(name)
        yield name, record
    if not seen:
        with _explained(source):
            raise ValueError("There is no whole record.")


def genbank_pieces(source: Source) -> Iterator[Piece]:
    """As `fasta.read_pieces` gives them."""
    for name, record in _records(source):
        yield Piece(name, 0, b"")
        if bases := plain_bases(record.sequence.decode(errors="replace"), source, None):
            yield Piece(name, 0, bases)


def genbank_features(source: Source, *, types: Collection[str], keys: Sequence[str]) -> pd.DataFrame:
    """As `gff.read_features` gives them, except that `line` only numbers the features.

    Each record opens with a ``region``, whose ``Is_circular`` says if it is. A qualifier without a value is ``true``.
    """
    wanted = {kind.casefold() for kind in types}
    rows: list[list[object]] = []
    for name, record in _records(source):
        length = len(record.sequence) or record.length or 0
        found = [("region", 1, length, "+", {"Is_circular": str(record.circular).lower()})] if length else []
        for feature in record.features:
            if feature.kind.casefold() in wanted and (parts := list(_parts(feature.location, source))):
                values = {one.key: " ".join((one.value or "true").split()) for one in reversed(feature.qualifiers)}
                found.append((feature.kind, *_extent(parts, length if record.circular else 0), values))
        for kind, start, end, strand, values in found:
            if kind.casefold() in wanted:
                rows.append([name, kind, start, end, strand, len(rows) + 1, *(values.get(key, "") for key in keys)])
    frame = pd.DataFrame(rows, columns=[*_COLUMNS, *keys])
    return frame.astype(dict.fromkeys(frame, str) | dict.fromkeys(["start", "end", "line"], "int64"))


def _parts(location: Any, source: Source, strand: str = "+") -> Iterator[tuple[int, int, str]]:
    """First base (from 1), last base and strand of each stretch, from 5′ to 3′. Those of other records are left out."""
    match type(location).__name__:
        case "Range":
            yield location.start + 1, location.end, strand
        case "Complement":
            yield from reversed(list(_parts(location.location, source, "-" if strand == "+" else "+")))
        case "Join" | "Order":
            for part in location.locations:
                yield from _parts(part, source, strand)
        # The library takes whatever it cannot read for the name of another record.
        case "External" if location.location is None:
            message = f"{clipped(location.accession)!r} is not a gene's location."
            hint = "Write it like 10..39 or complement(50..79)."
            raise InputError(message, code="damaged-file", source=source.name, hint=hint)


def _extent(parts: list[tuple[int, int, str]], turn: int) -> tuple[int, int, str]:
    """A feature that crosses the origin of a circle of `turn` bases ends past that length, as in GFF3."""
    strand = parts[0][2]
    first, last = (parts[0], parts[-1]) if strand == "+" else (parts[-1], parts[0])
    if turn and first[0] - last[1] > turn / 2:
        return first[0], last[1] + turn, strand
    ends = [end for part in parts for end in part[:2]]
    return min(ends), max(ends), strand
