"""VCF and BCF: records with their genotypes, streamed, and the header of a file that we write. POS is from 1."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.inputs import Source
from strandline.formats.text import damaged, open_bytes, read_lines
from strandline.genome.sequences import chromosome_key
from strandline.version import __version__

_FIXED = ("#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO")
GT_FORMAT = '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">'

MISSING = -1
"""In `VcfReader.genotypes`, an allele that was not called."""
ABSENT = -2
"""In `VcfReader.genotypes`, the second allele of a haploid call."""

_REGION = re.compile(r"(.+?)(?::([0-9]{1,15})(?:(?:-|–|\.\.)([0-9]{1,15})?)?)?")
_FAR = 10**15
_LONGEST_INDEXED = 2**31 - 1

Line = tuple[int | None, str]
"""A line's number, where the file has lines to count, and its text."""


@dataclass(frozen=True)
class Region:
    """A stretch of a chromosome, from 1 and with both ends. ``chr1`` and ``1`` are the same chromosome."""

    chromosome: str
    start: int = 0
    end: int = _FAR

    @classmethod
    def parse(cls, text: str) -> "Region":
        """As in bcftools, ``chr1:100`` is one position and ``chr1:100-`` runs to the end."""
        parts = _REGION.fullmatch(re.sub(r"[,\s]", "", text) or "?")
        assert parts is not None
        start = int(parts[2] or 0)
        return cls(
            parts[1], start, int(parts[3]) if parts[3] else start if parts[2] and text.strip()[-1].isdigit() else _FAR
        )

    def is_on(self, chromosome: str) -> bool:
        return chromosome_key(chromosome) == chromosome_key(self.chromosome)


@dataclass(frozen=True, slots=True)
class Record:
    line: int | None
    """None in a BCF, and in a region that was read through an index."""
    chromosome: str
    position: int
    id: str
    alleles: tuple[str, ...]
    """REF, then each ALT."""
    quality: str
    filter: str
    info: str
    rest: str
    """FORMAT and the sample fields, split only when somebody asks."""

    @property
    def failed(self) -> bool:
        """Whether the caller rejected it. Imputation servers add notes, as in ``PASS;GENOTYPED``."""
        return {"PASS", ".", ""}.isdisjoint(self.filter.upper().split(";"))

    def has(self, key: str) -> bool:
        """Whether FORMAT lists this key. Even GT is optional."""
        return key in self.rest.partition("\t")[0].split(":")


class VcfReader:
    """Reads the header at once. Each iteration streams the records from the start, in constant memory."""

    def __init__(self, source: Source) -> None:
        self.source = source
        with open_bytes(source) as stream:
            self._is_bcf = stream.read(3) == b"BCF"
        self.samples = self._read_header(self._lines())

    def __iter__(self) -> Iterator[Record]:
        return self.records()

    def records(self, region: Region | None = None, *, assume_sorted: bool = False) -> Iterator[Record]:
        """The records whose POS lies in a region, or all, in the file's order.

        An index beside the file leads straight to the region. Without one the whole file is searched, since not
        every VCF is sorted; with `assume_sorted`, which suits a preview, the search ends past the region.
        """
        index = self._index() if region else None
        wanted: dict[str, bool] = {}
        reached = False
        for number, line in self._indexed(region, index) if region and index else self._body():
            chromosome, position = self._place(number, line)
            if region:
                if chromosome not in wanted:
                    wanted[chromosome] = region.is_on(chromosome)
                if assume_sorted and (position > region.end if wanted[chromosome] else reached):
                    return
                reached = wanted[chromosome]
                if not (reached and region.start <= position <= region.end):
                    continue
            fields = line.rstrip("\n").split("\t", 8)
            if len(fields) < 8:
                raise self._not_a_record(number)
            alleles = (fields[3],) if fields[4] == "." else (fields[3], *fields[4].split(","))
            quality, filters, info = fields[5:8]
            yield Record(number, chromosome, position, fields[2], alleles, quality, filters, info, "".join(fields[8:]))

    def meta_lines(self) -> list[str]:
        """The header's ``##`` lines, without their endings."""
        above = takewhile(lambda line: line.startswith("##") or not line, (line.strip() for _, line in self._lines()))
        return [line for line in above if line]

    def extents(self) -> dict[str, tuple[int, int]]:
        """Each chromosome's lowest and highest position. Reads the whole file."""
        extents: dict[str, tuple[int, int]] = {}
        for number, line in self._body():
            chromosome, position = self._place(number, line)
            low, high = extents.get(chromosome, (position, position))
            extents[chromosome] = min(low, position), max(high, position)
        return extents

    def genotypes(self, record: Record) -> IntArray:
        """Every sample's two allele numbers as written, shape (samples, 2), with `MISSING` and `ABSENT`."""
        if (plain := self._plain_genotypes(record)) is not None:
            return plain
        calls = self.values(record)
        kinds = {call: at for at, call in enumerate(dict.fromkeys(calls))}
        pairs = np.full((len(kinds), 2), ABSENT, np.int16)
        for call, at in kinds.items():
            numbers = [MISSING if number is None else number for number in self.alleles_of(record, call)]
            if len(numbers) > 2:
                raise self._record_error(record, f"{clipped(call)!r} has more than the two alleles of a diploid.")
            pairs[at, : 2 if call == "." else len(numbers)] = numbers
        return pairs[[kinds[call] for call in calls]]

    def _plain_genotypes(self, record: Record) -> IntArray | None:
        """The usual record of a large cohort has GT alone, in four bytes a sample, and needs no splitting."""
        from strandline.formats.vcf_calls import parse_calls  # Headers and sites are read without loading numba.

        text = record.rest.encode()
        is_plain = text.startswith(b"GT\t") and len(text) == 2 + 4 * len(self.samples)
        return parse_calls(text[2:], len(record.alleles)) if is_plain else None

    def values(self, record: Record, key: str = "GT") -> list[str]:
        """Each sample's value of one FORMAT key; "." where it has none."""
        layout, *fields = record.rest.rstrip().split("\t")
        if len(fields) != len(self.samples):
            message = f"This record has {len(fields):,} samples, but the header names {len(self.samples):,}."
            raise self._record_error(record, message)
        keys = layout.split(":")
        if key not in keys:
            return ["."] * len(fields)
        if len(keys) == 1:
            return fields
        at = keys.index(key)
        return [parts[at] if len(parts := field.split(":", at + 1)) > at else "." for field in fields]

    def alleles_of(self, record: Record, genotype: str) -> tuple[int | None, ...]:
        """The allele numbers of a GT value such as ``0/1``, with None for a missing one."""
        numbers: dict[str, int | None] = {str(number): number for number in range(len(record.alleles))}
        numbers["."] = None
        try:
            return tuple(numbers[part] for part in genotype.replace("|", "/").removeprefix("/").split("/"))
        except KeyError:
            message = f"{clipped(genotype)!r} is not a genotype of a record with {len(record.alleles)} alleles."
            raise self._record_error(record, message) from None

    def error(self, line: int | None, message: str) -> InputError:
        hint = "Check that the file is complete, and as the variant caller wrote it."
        return InputError(message, code="bad-vcf", source=self.source.name, line=line, hint=hint)

    def _record_error(self, record: Record, message: str) -> InputError:
        return self.error(
            record.line, message if record.line else f"At {record.chromosome}:{record.position}: {message}"
        )

    def _not_a_record(self, line: int | None) -> InputError:
        return self.error(line, "This is not a record: 8 or more fields between tabs, the second a position.")

    def _place(self, number: int | None, line: str) -> tuple[str, int]:
        """Without copying the line, which is most of the cost of passing over a cohort's record."""
        first = line.find("\t")
        position = line[first + 1 : line.find("\t", first + 1)]
        if first < 0 or not (position.isascii() and position.isdigit() and len(position) < 16):
            raise self._not_a_record(number)
        return line[:first], int(position)

    def _lines(self) -> Iterator[Line]:
        if not self._is_bcf:
            yield from enumerate(read_lines(self.source), 1)
            return
        with self._htslib() as pysam, pysam.VariantFile(str(self.source.path)) as bcf:
            yield from ((None, line) for line in str(bcf.header).splitlines())
            yield from ((None, str(record)) for record in bcf)

    def _body(self) -> Iterator[Line]:
        lines = self._lines()
        self._read_header(lines)
        return ((number, line) for number, line in lines if not line.isspace())

    def _index(self) -> Path | None:
        """An index that is older than its file may describe an earlier one, and would hide records."""
        path = self.source.path
        indexes = [path.with_name(path.name + suffix) for suffix in (".csi", ".tbi")]
        return next((at for at in indexes if at.is_file() and at.stat().st_mtime >= path.stat().st_mtime), None)

    def _indexed(self, region: Region, index: Path) -> Iterator[Line]:
        start, end = max(0, region.start - 1), min(region.end, _LONGEST_INDEXED)
        with self._htslib(index) as pysam:
            if self._is_bcf:
                file = pysam.VariantFile(str(self.source.path), index_filename=str(index))
            else:
                file = pysam.TabixFile(str(self.source.path), index=str(index), encoding="utf-8")
            with file:
                for chromosome in filter(region.is_on, file.index if self._is_bcf else file.contigs):
                    if start < end:
                        yield from ((None, str(found)) for found in file.fetch(chromosome, start, end))

    @contextmanager
    def _htslib(self, index: Path | None = None) -> Iterator[Any]:
        import pysam

        # htslib would print its own account of a fault, with the storage path in it.
        pysam.set_verbosity(0)
        try:
            yield pysam
        except (OSError, ValueError, NotImplementedError):
            error = damaged(self.source)
            if index:
                error.hint = f"If the file is whole, delete {index.name} or make that index again."
            raise error from None

    def _read_header(self, lines: Iterator[Line]) -> list[str]:
        for number, line in lines:
            if line.startswith("##") or line.isspace():
                continue
            fields = line.rstrip().split("\t")
            if tuple(field.upper() for field in fields[:8]) != _FIXED:
                raise self.error(number, "The header line, #CHROM to INFO between tabs, should come here.")
            if repeated := [name for name, count in Counter(fields[9:]).items() if count > 1]:
                raise self.error(number, f"The header names {listing(repeated)} more than once.")
            return fields[9:]
        raise self.error(None, "There is no #CHROM header line.")


def vcf_header(contigs: Iterable[str | tuple[str, int]], lines: Iterable[str], samples: Sequence[str]) -> str:
    """A VCF 4.2 header. A contig is a name or (name, length); `lines` are further ``##`` lines."""
    declared = [
        f"##contig=<ID={contig}>" if isinstance(contig, str) else f"##contig=<ID={contig[0]},length={contig[1]}>"
        for contig in contigs
    ]
    columns = [*_FIXED, *(["FORMAT", *(" ".join(name.split()) for name in samples)] if len(samples) else [])]
    return "\n".join(
        ["##fileformat=VCFv4.2", f"##source=Strandline {__version__}", *declared, *lines, "\t".join(columns), ""]
    )
