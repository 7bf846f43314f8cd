"""Read the variants into stretches; then phase, write and cut into blocks in one pass."""

import shutil
import tempfile
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from strandline.analyses.haplotypes.model.chromosome.blocks import LEAST_FREQUENCY, LONGEST_BLOCK
from strandline.analyses.haplotypes.phase.blocks import BlockFinder
from strandline.analyses.haplotypes.phase.cutting import RARE_FREQUENCY, Cutter
from strandline.analyses.haplotypes.phase.joining import joined_stretches
from strandline.analyses.haplotypes.phase.preview import check_people
from strandline.analyses.haplotypes.phase.tables import phase_tables
from strandline.analyses.haplotypes.phase.writing import PHASED_VCF, write_phased
from strandline.analyses.haplotypes.reading.genetic_map import read_genetic_map
from strandline.analyses.haplotypes.reading.genotypes.from_vcf import all_failed
from strandline.analyses.haplotypes.reading.variant_stream import VariantStream
from strandline.contract.arrays import BoolArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.results.manifest import Headline
from strandline.results.result import Result
from strandline.version import __version__


def run(genotypes: Sequence[Source], maps: Sequence[Source], seed: int) -> Result:
    variants = VariantStream(genotypes)
    check_people(variants)
    people, genetic_map = len(variants.people), read_genetic_map(maps) if maps else None
    with tempfile.TemporaryDirectory(prefix="strandline-phase-") as folder:
        cutter, finder = Cutter(people, genetic_map), BlockFinder(people)
        cutter.cut(variants)
        _check_read(cutter, variants, maps)

        def alt_on_first() -> Iterator[BoolArray]:
            for joined in joined_stretches(cutter.stretches, cutter.layouts, seed):
                finder.add(joined)
                yield from joined.alt_on_first()

        vcf, answers = Path(folder, PHASED_VCF), alt_on_first()
        index = write_phased(vcf, variants, answers, longest=max(end for _, end in cutter.extents.values()))
        deque(answers, maxlen=0)
        return Result.create(
            summary=_summary(cutter, finder, people),
            tables=phase_tables(cutter, finder.rows),
            methods=_methods(cutter, people, bool(maps), seed),
            files={path.name: partial(shutil.move, path) for path in (vcf, index)},
        )


def _check_read(cutter: Cutter, variants: VariantStream, maps: Sequence[Source]) -> None:
    records, name = cutter.variants.total(), variants.source.name
    genotypes = (records - cutter.filtered) * len(variants.people)
    if records and cutter.filtered == records:
        raise all_failed(name, next(iter(variants))[0])
    if cutter.missing == genotypes:
        message = "There are no genotypes here: no variants, or none with a called GT field."
        raise InputError(message, code="bad-vcf", source=name, hint="Give called genotypes, not dosages alone.")
    if cutter.unmapped.total() == len(cutter.stretches):
        raise InputError(
            f"The genetic map does not reach the variants, which lie on {listing(cutter.extents)}.",
            code="map-elsewhere",
            source=maps[0].name,
            hint="Give the map of these chromosomes, on the same genome build, or none.",
            field="map",
        )
    if unmapped := +cutter.unmapped:
        message = f"The genetic map lacks all or part of {listing(unmapped)}. There, base pairs stood in for it."
        notify("map-incomplete", message, count=len(unmapped))
    if cutter.missing:
        share = cutter.missing / genotypes
        message = f"{counted(cutter.missing, 'genotype')} ({share:.2%}) were not called, and stay so in the phased VCF."
        notify("missing-genotypes", message, count=cutter.missing)
    if cutter.already_phased:
        message = f"{counted(cutter.already_phased, 'record')} had phased genotypes. They were phased anew."
        notify("phase-replaced", message, count=cutter.already_phased)
    if cutter.filtered:
        message = f"Not used, and written without a phase: {counted(cutter.filtered, 'record')} that failed a filter."
        notify("filtered-records", message, count=cutter.filtered)


def _summary(cutter: Cutter, finder: BlockFinder, people: int) -> list[Headline]:
    in_blocks = len(finder.rows.sites) / finder.used_sites if finder.used_sites else None
    return [
        Headline("people", "People", people),
        Headline("variants", "Variants", cutter.variants.total()),
        Headline("chromosomes", "Chromosomes", len(cutter.extents)),
        Headline(
            "heterozygous", "Heterozygous genotypes", cutter.heterozygous, "These are the ones that need a phase."
        ),
        Headline("blocks", "Blocks", len(finder.rows.blocks), "Stretches with little past recombination."),
        Headline(
            "share_in_blocks",
            "Share in blocks",
            in_blocks,
            f"Of the variants whose rarer allele has a frequency of at least {LEAST_FREQUENCY:.0%}.",
        ),
    ]


def _methods(cutter: Cutter, people: int, mapped: bool, seed: int) -> str:
    variants = counted(cutter.variants.total() - cutter.filtered, "variant")
    return (
        f"The genotypes of {people:,} people at {variants} were phased with "
        f"Strandline {__version__} (seed {seed}), {'with' if mapped else 'without'} a genetic map and without a "
        "reference panel, as the consensus of a haplotype-copying model in overlapping stretches. Alleles seen once or "
        f"rarer than {RARE_FREQUENCY:.1%} were then placed by the length of shared haplotypes. Haplotype blocks of up "
        f"to {LONGEST_BLOCK // 1000} kb were defined by the confidence bounds of D′ (Gabriel et al. 2002) among "
        f"variants with a minor allele frequency of at least {LEAST_FREQUENCY:.0%}, and their haplotypes were counted "
        "among the phased chromosomes."
    )
