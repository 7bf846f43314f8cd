"""Genotypes from a VCF's GT fields."""

from collections import defaultdict
from functools import partial

import numpy as np

from strandline.analyses.haplotypes.reading.genotypes.calls import (
    Call,
    GenotypeCalls,
    LocusCalls,
    Marker,
    PhaseCall,
    locus_calls,
)
from strandline.analyses.haplotypes.reading.genotypes.choice import LocusChoice
from strandline.contract.errors import InputError, counted
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.vcf import Record, VcfReader


def read_vcf_genotypes(source: Source, choice: LocusChoice, *, use_phase: bool = False) -> GenotypeCalls:
    vcf = VcfReader(source)
    if not vcf.samples:
        raise vcf.error(None, "This VCF lists sites but no people's genotypes.")
    chosen, available = choice.take(((_marker(record), record) for record in vcf), source.name, named_by_number=False)
    if not chosen:
        raise vcf.error(None, "This VCF has no records.")

    loci = []
    phase_sets: defaultdict[tuple[int, str], list[LocusCalls]] = defaultdict(list)
    has_phase = False
    for marker, record in chosen:
        genotypes = vcf.values(record)
        loci.append(locus_calls(marker, genotypes, partial(_call, vcf, record)))
        has_phase = has_phase or "|" in record.rest
        if use_phase:
            for row, phase_set in enumerate(vcf.values(record, "PS")):
                if "|" in genotypes[row]:
                    phase_sets[row, phase_set].append(loci[-1])
    if has_phase and not use_phase:
        notify("phase-ignored", f"{source.name} has phased genotypes. Their phase was ignored; use-phase keeps it.")
    if failed := sum(record.filter not in ("PASS", ".") for _, record in chosen):
        message = f"{counted(failed, 'record')} of {source.name} failed the caller's filters but were analysed."
        notify("filtered-records", message, count=failed, level="warning")

    phases: defaultdict[int, list[PhaseCall]] = defaultdict(list)
    for (row, _), linked in phase_sets.items():
        first, second = zip(*(locus.calls[locus.codes[row]][0] for locus in linked), strict=True)
        phases[row].append(PhaseCall(tuple(locus.marker.name for locus in linked), ((first, second),)))
    people = np.array(vcf.samples, dtype=object)
    return GenotypeCalls(source.name, "VCF", people, loci, available, np.ones(len(people)), phases=dict(phases))


def _marker(record: Record) -> Marker:
    name = f"{record.chromosome}:{record.position}" if record.id == "." else record.id
    return Marker(name, record.chromosome, record.position, record.alleles)


def _call(vcf: VcfReader, record: Record, genotype: str) -> Call:
    numbers = vcf.alleles_of(record, genotype)
    if len(numbers) != 2 and any(number is not None for number in numbers):
        person = vcf.samples[vcf.values(record).index(genotype)]
        raise InputError(
            f"The genotype of {person} is {genotype!r}, which is {'haploid' if len(numbers) == 1 else 'polyploid'}; "
            "the method needs two copies of each locus.",
            code="not-diploid",
            source=vcf.source.name,
            line=record.line,
            hint="Keep only diploid people and regions: on chromosome X, the women.",
        )
    first, second = (() if number is None else (record.alleles[number],) for number in (numbers[0], numbers[-1]))
    return ((first, second),)
