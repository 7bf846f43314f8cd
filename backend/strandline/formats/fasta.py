"""FASTA, plain or compressed, read as a stream so that a genome of any size needs little memory."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, clipped
from strandline.contract.inputs import Source
from strandline.formats.text import MAX_LINE_CHARACTERS, line_too_long, open_text

BLOCK_CHARACTERS = 1 << 22
_LINE_BASES = 80
_NORMAL = bytes.maketrans(b"acgtuUryswkmbdhvnxX-.", b"ACGTTTRYSWKMBDHVNNNNN")
_BASES = b"ACGTRYSWKMBDHVN"
_NOT_A_BASE = re.compile(r"[^ACGTURYSWKMBDHVNXacgturyswkmbdhvnx.\- \t\n]")
_COMPLEMENT = bytes.maketrans(b"ACGTRYKMBDHV", b"TGCAYRMKVHDB")


@dataclass(frozen=True)
class Piece:
    """Consecutive bases of one sequence, in upper case. `start` counts from 0."""

    name: str
    start: int
    bases: bytes


def read_pieces(source: Source) -> Iterator[Piece]:
    """Every sequence in order, in pieces of a few million bases. Each opens with a piece of no bases.

    In a GFF3 file, these are the sequences after its features.
    """
    seen: set[str] = set()
    name, start, is_gff = None, 0, False
    for line, is_header, text in _parts(source):
        if is_header:
            name, start = _name(text, seen, source, line), 0
            yield Piece(name, 0, b"")
        elif name is None:
            is_gff = is_gff or (line == 1 and text.startswith("##gff"))
            if text.strip() and not is_gff:
                raise _not_fasta(source, line + text[: -len(text.lstrip())].count("\n"))
        elif bases := plain_bases(text, source, line):
            yield Piece(name, start, bases)
            start += len(bases)
    if name is None:
        raise _not_fasta(source, None)


def _parts(source: Source) -> Iterator[tuple[int, bool, str]]:
    """Header lines and the text between them, each with the line that it starts on."""
    line, ends_line, has_begun = 1, True, False
    with open_text(source) as stream:
        while block := stream.read(BLOCK_CHARACTERS):
            at = 0
            while at < len(block):
                # Before the first sequence, the sign may be part of a GFF3 attribute.
                if is_header := block[at] == ">" and (ends_line or has_begun):
                    end = block.find("\n", at) + 1 or len(block)
                    text = block[at:end]
                    if not text.endswith("\n"):
                        text += stream.readline(MAX_LINE_CHARACTERS)
                    if len(text) > MAX_LINE_CHARACTERS:
                        raise line_too_long(source, line)
                else:
                    end = block.find(">", at + 1) % (len(block) + 1)
                    text = block[at:end]
                yield line, is_header, text
                ends_line, has_begun = text.endswith("\n"), has_begun or is_header
                line += text.count("\n")
                at = end


def _name(header: str, seen: set[str], source: Source, line: int) -> str:
    name = next(iter(header[1:].split(maxsplit=1)), "")
    if not name or name in seen:
        raise InputError(
            f"A second sequence is called {clipped(name)!r}." if name else "This sequence has no name.",
            code="sequence-name",
            source=source.name,
            line=line,
            hint="Each sequence needs a name of its own: the first word after the '>'.",
        )
    seen.add(name)
    return name


def plain_bases(text: str, source: Source, line: int | None) -> bytes:
    """The letters of a text that starts on `line`, in upper case."""
    bases = text.encode().translate(_NORMAL, b" \t\n")
    if bases.translate(None, _BASES) and (wrong := _NOT_A_BASE.search(text)):
        raise InputError(
            f"{wrong[0]!r} is not a base.",
            code="not-dna",
            source=source.name,
            line=line and line + text.count("\n", 0, wrong.start()),
            hint="Give the genome's DNA sequence, not its proteins.",
        )
    return bases


def _not_fasta(source: Source, line: int | None) -> InputError:
    return InputError(
        "This file holds no sequence: FASTA starts with a '>' and the sequence's name.",
        code="not-fasta",
        source=source.name,
        line=line,
        hint="Download the genome as FASTA (.fa, .fna or .fasta) or GenBank.",
    )


def reverse_complement(bases: bytes) -> bytes:
    return bases.translate(_COMPLEMENT)[::-1]


def write_fasta(path: Path, sequences: Mapping[str, bytes]) -> None:
    with path.open("wb") as out:
        for name, bases in sequences.items():
            out.write(f">{name}\n".encode())
            out.writelines(bases[at : at + _LINE_BASES] + b"\n" for at in range(0, len(bases), _LINE_BASES))


def write_fasta_index(path: Path, sequences: Mapping[str, bytes]) -> None:
    """The `.fai` of what `write_fasta` writes."""
    lengths = {name: len(bases) for name, bases in sequences.items()}
    with path.open("w", encoding="utf-8") as out:
        for (name, length), offset in zip(lengths.items(), _offsets(lengths), strict=True):
            out.write(f"{name}\t{length}\t{offset}\t{_LINE_BASES}\t{_LINE_BASES + 1}\n")


def written_bases(path: Path, lengths: Mapping[str, int], sequence: IntArray, at: IntArray) -> IntArray:
    """Letters of a file that `write_fasta` wrote, by the sequence's number and 0-based position, without reading it."""
    letters: IntArray = np.memmap(path, np.uint8, "r")[_offsets(lengths)[sequence] + at + at // _LINE_BASES]
    return np.asarray(letters)


def _offsets(lengths: Mapping[str, int]) -> IntArray:
    bases = np.array(list(lengths.values()), np.int64)
    bodies = bases - (-bases // _LINE_BASES)
    offsets: IntArray = np.cumsum(bodies + [len(name.encode()) + 2 for name in lengths]) - bodies
    return offsets
