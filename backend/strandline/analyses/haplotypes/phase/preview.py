"""How the files were understood, and whether they hold enough people."""

from itertools import islice

import pandas as pd

from strandline.analyses.haplotypes.inputs import ChromosomeGenotypes
from strandline.analyses.haplotypes.reading.variant_stream import VariantStream
from strandline.contract.errors import InputError, counted
from strandline.contract.notices import notify
from strandline.results.manifest import Headline
from strandline.results.preview import Preview, PreviewTable

FEWEST_PEOPLE, MOST_PEOPLE = 10, 200_000
_FEW_PEOPLE = 100
_ADD_PEOPLE = "Add people of the same population, such as a public panel's, with: bcftools merge."


def check_people(variants: VariantStream) -> None:
    people = len(variants.people)
    if not FEWEST_PEOPLE <= people <= MOST_PEOPLE:
        raise InputError(
            f"There {'is' if people == 1 else 'are'} {counted(people, 'person', 'people')} here, but each person is "
            f"phased by the others, and a run takes {FEWEST_PEOPLE} to {MOST_PEOPLE:,}.",
            code="too-few-people" if people < FEWEST_PEOPLE else "too-many-people",
            source=variants.source.name,
            hint=_ADD_PEOPLE if people < FEWEST_PEOPLE else "Split them by population, with: bcftools view -S.",
            field="genotypes",
        )
    if people < _FEW_PEOPLE:
        message = f"With only {people} people to learn from, the phase has several times the errors of a large study. "
        notify("few-people", message + _ADD_PEOPLE, count=people, level="warning")


def preview(genotypes: ChromosomeGenotypes) -> Preview:
    variants = VariantStream(genotypes.files)
    check_people(variants)
    first = [
        (record.chromosome, record.position, record.id, " / ".join(record.alleles), (calls[:, 0] >= 0).sum())
        for record, calls in islice(variants, 5)
    ]
    frame = pd.DataFrame(first, columns=["Chromosome", "Position", "Name", "Alleles", "People called"])
    return Preview(
        summary=[Headline("format", "Read as", variants.format), Headline("people", "People", len(variants.people))],
        tables=[PreviewTable.of("variants", "The first variants", frame)],
    )
