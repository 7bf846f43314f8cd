"""Which list goes with which genome."""

import pandas as pd

from strandline.analyses.tss.inputs import StrainGenomes, StrainSites
from strandline.analyses.tss.reading.strains import read_strains
from strandline.analyses.tss.strains.pipeline import pairs_of, require_aligner
from strandline.results.manifest import Headline
from strandline.results.preview import Preview, PreviewTable


def preview(sites: StrainSites, genomes: StrainGenomes, reference: str | None) -> Preview:
    require_aligner()
    strains = read_strains(sites.files, genomes.files)
    rows = [(one.name, *one.files, f"{one.genome.axis.lengths.sum():,}", f"{len(one.sites):,}") for one in strains]
    paired = pd.DataFrame(rows, columns=["strain", "genome", "list", "bases", "sites"])
    names = paired["strain"].tolist()
    return Preview(
        summary=[
            Headline("strains", "Strains", len(names)),
            Headline("pairs", "Alignments", len(pairs_of(names, reference))),
        ],
        tables=[PreviewTable.of("strains", "Each strain's files", paired)],
        choices={"reference": names},
    )
