"""PLINK and LINKAGE files: ped with map or Haploview's info, bed with bim and fam, and HATK's hped."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.reading.genotypes.calls import (
    UNTYPED,
    Copy,
    GenotypeCalls,
    LocusCalls,
    Marker,
    dosage_call,
    locus_calls,
    paired_calls,
)
from strandline.analyses.haplotypes.reading.genotypes.choice import LocusChoice
from strandline.analyses.haplotypes.reading.genotypes.split_sites import join_split_sites
from strandline.analyses.haplotypes.reading.hla_names import chromosome_order, gene_of
from strandline.contract.arrays import TextArray
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.tables.table import made_table
from strandline.formats.text import read_lines

_PEDIGREE = ["family", "person", "father", "mother", "sex", "trait"]
_HPED_GENES = ("A", "B", "C", "DPA1", "DPB1", "DQA1", "DQB1", "DRB1")

Fields = tuple[int, list[str]]


def read_ped(ped: Source, legend: Source | None, choice: LocusChoice) -> GenotypeCalls:
    """`legend` is the map or info file."""
    first = next(_fields(ped), (1, []))[1]
    if legend is None:
        notify("no-map", f"{ped.name} came without a map or info file, so its loci are numbered.")
        markers = [Marker(f"locus{number}") for number in range(1, max(1, (len(first) - 6) // 2) + 1)]
    else:
        markers = list(read_markers(legend))
    # PLINK reads a negative position as "leave this locus out".
    offered = ((marker, at) for at, marker in enumerate(markers) if (marker.position or 0) >= 0)
    chosen, available = choice.take(offered, (legend or ped).name)

    pedigree, alleles = [], []
    for line, fields, written in ped_rows(ped, len(markers)):
        pedigree.append((line, fields))
        alleles.append([written[2 * at + copy] for _, at in chosen for copy in (0, 1)])
    cells = np.array(alleles, dtype=object).reshape(len(pedigree), 2 * len(chosen))
    loci = [paired_calls(marker, cells[:, 2 * k], cells[:, 2 * k + 1], _copy) for k, (marker, _) in enumerate(chosen)]
    return _with_pedigree(ped, "PLINK ped", pedigree, loci, available)


def read_bed(bed: Source, bim: Source, fam: Source, choice: LocusChoice) -> GenotypeCalls:
    chosen, available = choice.take(
        ((marker, at) for at, marker in enumerate(read_markers(bim))), bim.name, named_by_number=False
    )
    pedigree = read_fam(fam)
    with opened_bed(bed, bim, len(pedigree)) as stored:
        dosages = stored.read(np.s_[:, [at for _, at in chosen]], dtype="int8")
    loci = [
        locus_calls(marker, dosages[:, k], partial(dosage_call, other=marker.alleles[0], counted=marker.alleles[1]))
        for k, (marker, _) in enumerate(chosen)
    ]
    loci = join_split_sites([_without_placeholder(locus) for locus in loci])
    return replace(_with_pedigree(bed, "PLINK bed", pedigree, loci, available), lines=None)


def _without_placeholder(locus: LocusCalls) -> LocusCalls:
    """Where PLINK saw fewer than two alleles, it writes 0 or a dot for the others."""
    alleles = tuple(name for name in locus.marker.alleles if name not in ("0", "."))
    calls = [tuple((a, b) if {*a, *b} <= {*alleles} else UNTYPED[0] for a, b in call) for call in locus.calls]
    return LocusCalls(replace(locus.marker, alleles=alleles), calls, locus.codes)


def read_hped(hped: Source, choice: LocusChoice) -> GenotypeCalls:
    """Six columns of pedigree, then two for each of eight genes, or of those that a header names."""
    rows = list(_fields(hped))
    headed = bool(rows) and rows[0][1][0].upper() == "FID"
    genes = [re.sub(r"[._]?1$", "", name) for name in rows.pop(0)[1][6::2]] if headed else list(_HPED_GENES)
    for line, fields in rows:
        if len(fields) != 6 + 2 * len(genes):
            raise _wrong_width(hped, line, fields, f"6 and two for each of {listing(genes, 12)}")
        for gene, name in zip(np.repeat(genes, 2), fields[6:], strict=True):
            if gene_of(gene, name) != gene_of(gene):
                message, hint = (
                    f"{clipped(name)!r} stands in a column of {gene}.",
                    f"The order is {listing(genes, 12)}.",
                )
                raise InputError(message, code="bad-genotype", source=hped.name, line=line, hint=hint)
    cells = np.array([fields[6:] for _, fields in rows], dtype=object).reshape(len(rows), len(genes), 2)
    typed = [at for at in chromosome_order(genes) if (cells[:, at] != "0").any()]
    chosen, available = choice.take(((Marker(genes[at]), at) for at in typed), hped.name)
    loci = [paired_calls(marker, cells[:, at, 0], cells[:, at, 1], _listed) for marker, at in chosen]
    return _with_pedigree(hped, "HATK hped", [(line, fields[:6]) for line, fields in rows], loci, available)


def ped_rows(ped: Source, loci: int) -> Iterator[tuple[int, list[str], list[str]]]:
    """Each person's line, six fields of pedigree, and two alleles for each locus."""
    first = next(_fields(ped), (1, []))[1]
    compound = len(first) == 6 + loci and all(len(field) == 2 for field in first[6:])
    for line, fields in _fields(ped):
        if len(fields) != 6 + loci * (1 if compound else 2):
            raise _wrong_width(ped, line, fields, f"6 and two for each of {counted(loci, 'locus', 'loci')}")
        written = [allele for pair in fields[6:] for allele in (pair[0], pair[1:])] if compound else fields[6:]
        yield line, fields[:6], written


def read_fam(fam: Source) -> list[Fields]:
    pedigree = list(_fields(fam))
    for line, fields in pedigree:
        if len(fields) != 6:
            raise _wrong_width(fam, line, fields, "6")
    return pedigree


def people_of(pedigree: list[Fields]) -> TextArray:
    """Names carry their family only where they would repeat without it."""
    names = [fields[1] for _, fields in pedigree]
    return np.array(names if len(set(names)) == len(names) else ["_".join(row[:2]) for _, row in pedigree], object)


def opened_bed(bed: Source, bim: Source, people: int) -> Any:
    """bed_reader's handle, which counts the first allele of the bim file."""
    from bed_reader import open_bed

    sites = sum(not line.isspace() for line in read_lines(bim))
    with bed.path.open("rb") as stream:
        fits = stream.read(3) == b"\x6c\x1b\x01" and bed.path.stat().st_size == 3 + sites * -(-people // 4)
    if not (fits and sites and people):
        raise InputError(
            f"This is not a PLINK bed file of {counted(people, 'person', 'people')} and {sites:,} loci.",
            code="bad-bed",
            source=bed.name,
            hint="Give the bed, bim and fam files that PLINK wrote together.",
        )
    return open_bed(bed.path, iid_count=people, sid_count=sites, num_threads=1)


def _listed(text: str) -> Copy:
    return tuple(text.split("/"))


def _copy(allele: str) -> Copy:
    return () if allele == "0" else (allele,)


def _fields(source: Source) -> Iterator[Fields]:
    for number, line in enumerate(read_lines(source), 1):
        if not line.isspace() and not line.startswith("#"):
            yield number, line.split()


def read_markers(legend: Source) -> Iterator[Marker]:
    """info: name, position. map: chromosome, name, [centimorgans,] position. bim: as map, then two alleles."""
    widths = {".info": (2, 3), ".bim": (6,)}.get(legend.suffix, (4, 3))
    for line, fields in _fields(legend):
        if len(fields) not in widths:
            raise _wrong_width(legend, line, fields, str(widths[0]))
        if legend.suffix == ".info":
            chromosome, name, position = "0", fields[0], fields[1]
        else:
            chromosome, name, position = fields[0], fields[1], fields[:4][-1]
        try:
            place = int(float(position))
        except (ValueError, OverflowError):
            message = f"{clipped(position)!r} is not a position."
            hint = "The file has no header row."
            raise InputError(message, code="bad-map", source=legend.name, line=line, hint=hint) from None
        name = f"{chromosome}:{place}" if name == "." else name
        # PLINK counts its first allele, which is usually the rarer one and not the reference.
        yield Marker(name, None if chromosome == "0" else chromosome, place or None, tuple(fields[:3:-1]))


def _wrong_width(source: Source, line: int, fields: list[str], expected: str) -> InputError:
    return InputError(
        f"This line has {len(fields):,} fields, but it should have {expected}.",
        code="ragged-row",
        source=source.name,
        line=line,
        hint="Check that the files belong together and that no name holds a space.",
    )


def _with_pedigree(
    source: Source, form: str, pedigree: list[Fields], loci: list[LocusCalls], available: list[str]
) -> GenotypeCalls:
    frame = pd.DataFrame([fields for _, fields in pedigree], columns=_PEDIGREE, dtype=object)
    lines = np.array([line for line, _ in pedigree], dtype=np.int64)
    trait = frame.trait.where(~frame.trait.isin(["-9", "NA"]), "")
    if trait.isin(["", "0", "1", "2"]).all():
        trait = trait.map({"": "", "0": "", "1": "control", "2": "case"})
    people = people_of(pedigree)
    # A parent's name holds within the family.
    names = dict(zip(zip(frame.family, frame.person, strict=True), people, strict=True))
    prefixed = len(frame) and people[0] != frame.person[0]
    parents = {
        side: [
            names.get((family, name), f"{family}_{name}" if prefixed and name != "0" else name)
            for family, name in zip(frame.family, frame[side], strict=True)
        ]
        for side in ("father", "mother")
    }
    about = {"family": frame.family, "sex": frame.sex.map({"1": "male", "2": "female"}), "trait": trait, **parents}
    columns = made_table(pd.DataFrame(about), source.name, lines)
    missing = ["0"] * any(not copy for locus in loci for call in locus.calls for copy in call[0])
    return GenotypeCalls(
        source.name, form, people, loci, available, np.ones(len(frame)), lines, columns, missing_tokens=missing
    )
