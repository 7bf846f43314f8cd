"""Genotypes from the GT fields of a VCF or BCF."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np

from strandline.analyses.haplotypes.reading.genotypes.calls import (
    Call,
    GenotypeCalls,
    LocusCalls,
    Marker,
    PhaseCall,
    locus_calls,
)
from strandline.analyses.haplotypes.reading.genotypes.choice import LocusChoice, sex_chromosome
from strandline.analyses.haplotypes.reading.genotypes.split_sites import join_split_sites
from strandline.contract.errors import InputError, clipped, counted
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.vcf import Record, VcfReader


def read_vcf_genotypes(
    source: Source, choice: LocusChoice, *, use_phase: bool = False, assume_sorted: bool = False
) -> GenotypeCalls:
    """`assume_sorted` stops at the end of the region, which suits a preview."""
    vcf = VcfReader(source)
    if not vcf.samples:
        raise vcf.error(None, "This VCF lists sites but no people's genotypes.")
    offered = ((_marker(record), record) for record in _records(vcf, choice, assume_sorted))
    chosen, available = choice.take(offered, source.name, named_by_number=False)
    if not chosen:
        raise vcf.error(None, "This VCF has no records.")
    chosen = _without_failed(chosen, choice, source.name)
    if not any(record.has("GT") for _, record in chosen):
        raise InputError(
            "The records have no GT field, so they name no alleles. Dosages and likelihoods cannot be phased.",
            code="no-genotypes",
            source=source.name,
            line=chosen[0][1].line,
            hint="Write the file again with genotype calls: bcftools +tag2tag -- --GP-to-GT makes them from GP.",
        )

    loci, haploid, missing = [], np.zeros(len(vcf.samples), dtype=bool), set[str]()
    phase_sets: dict[str, list[str | None]] = {}
    for marker, record in chosen:
        genotypes = vcf.values(record)
        loci.append(locus_calls(marker, genotypes, partial(_call, vcf, record)))
        written = dict.fromkeys(genotypes)
        missing.update(text for text in written if "." in text)
        if any(single := [text.isdigit() for text in written]):
            haploid |= np.array(single)[loci[-1].codes]
        if use_phase:
            sets = zip(genotypes, vcf.values(record, "PS"), strict=True)
            phase_sets[marker.name] = [phase_set if "|" in text else None for text, phase_set in sets]
    if not use_phase and any("|" in record.rest for _, record in chosen):
        notify("phase-ignored", f"{source.name} has phased genotypes. Their phase was ignored; use-phase keeps it.")

    loci, people = join_split_sites(loci), np.array(vcf.samples, dtype=object)
    return GenotypeCalls(
        source=source.name,
        format="VCF",
        people=people,
        loci=loci,
        available=available,
        counts=np.ones(len(people)),
        phases=_phases(loci, phase_sets) if use_phase else {},
        missing_tokens=sorted(missing),
        haploid=haploid if haploid.any() else None,
    )


def _without_failed(
    chosen: list[tuple[Marker, Record]], choice: LocusChoice, source: str
) -> list[tuple[Marker, Record]]:
    """A record that the user asks for by name stays."""
    kept = [(marker, record) for marker, record in chosen if not record.failed or choice.names(marker.name)]
    if not kept:
        raise all_failed(source, chosen[0][1])
    if failed := len(chosen) - len(kept):
        message = f"Left out {counted(failed, 'record')} of {source} that failed the caller's filters."
        notify("filtered-records", message, count=failed)
    return kept


def all_failed(source: str, first: Record) -> InputError:
    return InputError(
        f"Every record failed the caller's filters; this one has the FILTER {clipped(first.filter)!r}.",
        code="filtered-records",
        source=source,
        line=first.line,
        hint="To analyse them all the same, clear that column with: bcftools annotate -x FILTER.",
    )


def _records(vcf: VcfReader, choice: LocusChoice, assume_sorted: bool) -> Iterator[Record]:
    """If the region is empty, all records, from which the refusal says what the file does cover."""
    region = choice.stretch
    records = vcf.records(region if region and region.chromosome else None, assume_sorted=assume_sorted)
    first = next(records, None)
    return chain([first], records) if first else iter(vcf)


def _phases(loci: list[LocusCalls], phase_sets: dict[str, list[str | None]]) -> dict[int, list[PhaseCall]]:
    linked: defaultdict[tuple[int, str], list[LocusCalls]] = defaultdict(list)
    for locus in loci:
        for row, phase_set in enumerate(phase_sets[locus.marker.name]):
            if phase_set is not None:
                linked[row, phase_set].append(locus)
    phases: defaultdict[int, list[PhaseCall]] = defaultdict(list)
    for (row, _), members in linked.items():
        first, second = zip(*(locus.calls[locus.codes[row]][0] for locus in members), strict=True)
        phases[row].append(PhaseCall(tuple(locus.marker.name for locus in members), ((first, second),)))
    return dict(phases)


def _marker(record: Record) -> Marker:
    name = f"{record.chromosome}:{record.position}" if record.id == "." else record.id
    return Marker(name, record.chromosome, record.position, record.alleles)


def _call(vcf: VcfReader, record: Record, genotype: str) -> Call:
    numbers = vcf.alleles_of(record, genotype)
    fits = len(numbers) == 2 or (len(numbers) == 1 and sex_chromosome(record.chromosome))
    if not fits and any(number is not None for number in numbers):
        person = vcf.samples[vcf.values(record).index(genotype)]
        raise InputError(
            f"The genotype of {person} is {genotype!r}, which is {'haploid' if len(numbers) == 1 else 'polyploid'}, "
            f"but {record.chromosome} should have two copies.",
            code="not-diploid",
            source=vcf.source.name,
            line=record.line,
            hint="Keep only diploid people and regions. Haploid calls are read on chromosomes named X, Y and MT.",
        )
    first, second = (() if number is None else (record.alleles[number],) for number in (numbers[0], numbers[-1]))
    return ((first, second),)
