"""How the lists and the genes are understood, before the run."""

import numpy as np
import pandas as pd

from strandline.analyses.tss.classifying.pipeline import read_lists
from strandline.analyses.tss.inputs import Genes, SiteList
from strandline.inputs.genome import Genome
from strandline.results.manifest import Headline
from strandline.results.preview import Preview, PreviewTable


def preview(
    sites: SiteList, annotation: Genes, genome: Genome | None, reference: SiteList | None, rename: list[str] | None
) -> Preview:
    read = read_lists(sites, annotation, genome, reference, rename)
    summary = [Headline("sites", "Start sites", len(read.sites.sites)), Headline("genes", "Genes", len(read.genes))]
    if read.reference:
        summary.append(Headline("reference", "Reference sites", len(read.reference.sites)))
    first: pd.DataFrame = read.sites.sites[["replicon", "position", "strand"]].assign(
        height=np.fmax.reduce(read.sites.heights, axis=1)
    )
    return Preview(
        summary=summary, tables=[PreviewTable.of("first_sites", "The first sites, counted from 1", first.head())]
    )
