"""The genotypes of whole chromosomes, a variant at a time: VCF, BCF and PLINK files of any length."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Protocol

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.reading.genotypes import plink
from strandline.analyses.haplotypes.reading.genotypes.calls import MISSING_TOKENS, Marker
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.contract.parallel import spans
from strandline.formats.vcf import MISSING, Record, VcfReader
from strandline.genome.sequences import chromosome_key, natural_key

Variant = tuple[Record, IntArray]
"""A record, and everybody's two allele numbers as `VcfReader.genotypes` gives them."""

_PLINK_SUFFIXES = {".bed", ".bim", ".fam", ".ped", ".map"}
_BED_CELLS = 4_000_000
# The allele numbers for 0, 1 and 2 copies of PLINK's first allele, and for none called.
_BY_DOSAGE = np.array([[0, 0], [0, 1], [1, 1], [MISSING, MISSING]], np.int16)


class _File(Protocol):
    source: Source
    people: list[str]
    meta_lines: list[str]

    def __iter__(self) -> Iterator[Variant]: ...


class VariantStream:
    """One set of people, in one file or in one for each chromosome. Each iteration starts again."""

    def __init__(self, files: Sequence[Source]) -> None:
        sets: dict[str, dict[str, Source]] = {}
        for file in files:
            if file.suffix not in (".log", ".nosex"):
                is_plink = file.suffix in _PLINK_SUFFIXES
                stem = file.name[: file.name.lower().rindex(file.suffix)] if is_plink else file.name
                sets.setdefault(stem, {})[file.suffix if is_plink else ""] = file
        self._files = [_opened(sets[stem]) for stem in sorted(sets, key=natural_key)] or [_opened({})]
        first = self._files[0]
        self.people, self.source = first.people, first.source
        self.format = "VCF" if isinstance(first, _Vcf) else "PLINK"
        self.meta_lines = list(dict.fromkeys(line for file in self._files for line in file.meta_lines))
        for other in self._files:
            if other.people != self.people:
                raise InputError(
                    f"This file does not have the people of {first.source.name}, in their order.",
                    code="people-differ",
                    source=other.source.name,
                    hint="Phase it in a run of its own, or choose the same people with: bcftools view --samples-file.",
                    field="genotypes",
                )

    def __iter__(self) -> Iterator[Variant]:
        last, passed = None, set()
        for file in self._files:
            for number, (record, genotypes) in enumerate(file):
                carries_on = last is not None and record.chromosome == last.chromosome
                key = chromosome_key(record.chromosome)
                # Two files that both hold a position would have it phased twice.
                if last and (record.position < last.position + (not number) if carries_on else key in passed):
                    raise _unsorted(file.source, last, record)
                passed.add(key)
                last = record
                yield record, genotypes


def _unsorted(source: Source, last: Record, record: Record) -> InputError:
    return InputError(
        f"{clipped(record.chromosome)}:{record.position} comes after {clipped(last.chromosome)}:{last.position}, but "
        "each chromosome must come once, under one name and in order of position.",
        code="unsorted-variants",
        source=source.name,
        line=record.line,
        hint="Sort with bcftools sort or plink --make-bed. Several files must not overlap.",
    )


def _opened(by_suffix: dict[str, Source]) -> _File:
    if by_suffix.keys() == {""}:
        return _Vcf(by_suffix[""])
    if by_suffix.keys() == {".bed", ".bim", ".fam"}:
        return _Bed(by_suffix[".bed"], by_suffix[".bim"], by_suffix[".fam"])
    if by_suffix.keys() == {".ped", ".map"}:
        return _Ped(by_suffix[".ped"], by_suffix[".map"])
    raise InputError(
        f"{listing(file.file_name for file in by_suffix.values()) or 'This'} is not a whole set of genotypes.",
        code="wrong-genotype-files",
        hint="Give VCF or BCF files; a .bed with the .bim and .fam of the same name; or a .ped with its .map.",
        field="genotypes",
    )


class _Vcf:
    def __init__(self, source: Source) -> None:
        self._reader = VcfReader(source)
        self.source, self.people, self.meta_lines = source, self._reader.samples, self._reader.meta_lines()
        if not self.people:
            raise self._reader.error(None, "This VCF lists sites but no people's genotypes.")

    def __iter__(self) -> Iterator[Variant]:
        return ((record, self._reader.genotypes(record)) for record in self._reader)


class _Plink:
    def __init__(self, legend: Source, pedigree: list[plink.Fields]) -> None:
        self.source, self.people = legend, plink.people_of(pedigree).tolist()
        chromosomes = dict.fromkeys(marker.chromosome for marker in plink.read_markers(legend) if _is_placed(marker))
        self.meta_lines = [
            *(f"##contig=<ID={name}>" for name in chromosomes),
            "##note=PLINK files name no reference allele, so REF is only one of each site's alleles.",
        ]

    def _calls(self) -> Iterator[tuple[Marker, Sequence[str], IntArray]]:
        raise NotImplementedError

    def __iter__(self) -> Iterator[Variant]:
        unplaced = 0
        for marker, alleles, genotypes in self._calls():
            if not (marker.chromosome and marker.position and _is_placed(marker)):
                unplaced += 1
                continue
            written = tuple(name if set(name) <= set("ACGTN*") else f"<{name}>" for name in alleles) or ("N",)
            if written[0].startswith("<"):  # REF must be bases.
                written, genotypes = ("N", *written), np.where(genotypes < 0, genotypes, genotypes + 1)
            yield Record(None, marker.chromosome, marker.position, marker.name, written, ".", ".", ".", "GT"), genotypes
        if unplaced:
            message = f"Left out {counted(unplaced, 'variant')} of {self.source.name} with no chromosome or position."
            notify("unplaced-variants", message, count=unplaced, level="warning")


def _is_placed(marker: Marker) -> bool:
    return bool(marker.chromosome) and (marker.position or 0) > 0


class _Bed(_Plink):
    def __init__(self, bed: Source, bim: Source, fam: Source) -> None:
        super().__init__(bim, plink.read_fam(fam))
        self._bed = bed

    def _calls(self) -> Iterator[tuple[Marker, Sequence[str], IntArray]]:
        markers = plink.read_markers(self.source)
        with plink.opened_bed(self._bed, self.source, len(self.people)) as stored:
            for span in spans(stored.sid_count, max(1, _BED_CELLS // len(self.people))):
                dosages = stored.read(np.s_[:, span], dtype="int8").T
                for marker, row in zip(islice(markers, len(dosages)), dosages, strict=True):
                    named = [name for name in marker.alleles if name not in ("0", ".")]
                    genotypes = _BY_DOSAGE[np.maximum(row, -1)]
                    yield marker, named, genotypes if len(named) == 2 else np.minimum(genotypes, 0)


class _Ped(_Plink):
    """Its rows are people, so it is held in memory, in two bytes for each allele."""

    def __init__(self, ped: Source, legend: Source) -> None:
        numbers: dict[str, int] = {}

        def number(name: str) -> int:
            is_missing = name in ("0", "N") or name.lower() in MISSING_TOKENS
            return MISSING if is_missing else numbers.setdefault(name, len(numbers))

        pedigree, rows = [], []
        for line, fields, written in plink.ped_rows(ped, sum(1 for _ in plink.read_markers(legend))):
            codes, names = pd.factorize(np.array(written, object))
            rows.append(np.array([number(name) for name in names], np.int16)[codes])
            pedigree.append((line, fields))
        super().__init__(legend, pedigree)
        self._names, self._alleles = list(numbers), np.array(rows, np.int16)

    def _calls(self) -> Iterator[tuple[Marker, Sequence[str], IntArray]]:
        for at, marker in enumerate(plink.read_markers(self.source)):
            pairs = self._alleles[:, 2 * at : 2 * at + 2]
            seen, copies = np.unique(pairs[pairs >= 0], return_counts=True)
            commonest_first = seen[np.argsort(-copies, kind="stable")]
            renumbered = np.full(len(self._names) + 1, MISSING, np.int16)
            renumbered[commonest_first] = np.arange(len(seen))
            yield marker, [self._names[code] for code in commonest_first], renumbered[pairs]
