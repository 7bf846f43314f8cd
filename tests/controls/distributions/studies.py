"""Single-cell studies as junction files: simulated molecule by molecule, or made from the real cells of Chen et al."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from scipy import special

import strandline
from tests.analyses.splicing.studies import write_genes, write_sheet
from tests.support import real_data

SIMULATED = "simulated junction files"
REAL = "real: exons in mouse cells (Chen et al. 2016), as junction files"
FALSE_P, NO_CALL = "unchanged events with p < 0.05", "studies with a call"
_INTRONS = ((201, 400), (551, 800), (201, 800))


@dataclass(frozen=True)
class Study:
    reads: np.ndarray
    """Shape (3, events, cells): into the exon, out of it, and past it."""
    sheet: pd.DataFrame

    def thinned(self, rng, kept):
        return replace(self, reads=rng.binomial(self.reads, kept))

    def told(self, **columns):
        return replace(self, sheet=pd.DataFrame(columns))

    def tables(self):
        """Psi, the sheet and the reads, for a test that need not start at the junctions."""
        included = self.reads[:2].mean(axis=0)
        events, cells = (
            [f"{kind}{at}" for at in range(n)] for kind, n in zip(("event", "cell"), included.shape, strict=True)
        )
        reads = pd.DataFrame(included + self.reads[2], events, cells)
        return included / reads, self.sheet.assign(cell=cells), reads

    def spliced(self, folder):
        """The result of `splicing` on this study's files. Event n lies in the gene Gn."""
        _, events, cells = self.reads.shape
        ids = [f"c:{1000 * gene + start}-{1000 * gene + end}:+" for start, end in _INTRONS for gene in range(events)]
        names = [f"cell{number}" for number in range(cells)]
        pd.DataFrame(self.reads.reshape(-1, cells), pd.Index(ids, name="junction"), names).to_csv(folder / "reads.csv")
        sheet = write_sheet(folder, names, **self.sheet)
        return strandline.splicing(folder / "reads.csv", write_genes(folder, events), groups=sheet, threads=1)


def false_findings(table):
    """A significant event counts as a call even if its change is too small for one."""
    p = table["p"].dropna()
    return {FALSE_P: ((p < 0.05).sum(), len(p)), NO_CALL: ((table["q"] < 0.05).any(), 1)}


def usual_logits(rng, events):
    return rng.uniform(-2.5, 2.5, (events, 1))


def cell_psi(rng, logits, cells, concentration=20):
    """Cells that all make both isoforms or, at a concentration below 1, choose one."""
    mean = special.expit(logits) * np.ones(cells)
    return rng.beta(concentration * mean, concentration * (1 - mean))


def sequenced(rng, psi, molecules, per_molecule):
    """Genes and cells differ in expression, and genes and single molecules in how well they amplify."""
    expression = rng.lognormal(0, 0.7, (len(psi), 1)) * rng.gamma(4, 0.25, psi.shape)
    caught = rng.poisson(molecules * expression)
    including = rng.binomial(caught, psi)
    gain = per_molecule * rng.lognormal(0, 0.4, (len(psi), 1))
    included, skipped = (gain * rng.gamma(2 * count, 0.5) for count in (including, caught - including))
    return rng.poisson(np.array([included, included, skipped]))


def simulated(rng, psi, molecules=12, per_molecule=3, **sheet):
    return Study(sequenced(rng, psi, molecules, per_molecule), pd.DataFrame(sheet))


@cache
def _chen(alternative):
    psi, reads = (
        pd.read_csv(real_data("modality", f"chen_{name}.tsv.gz"), sep="\t", index_col=0) for name in ("psi", "reads")
    )
    sheet = pd.read_csv(real_data("splicing", "more", "chen_cells", "chen.pca.tab.gz"), sep="\t", index_col=0)
    cells = psi.columns.intersection(sheet.index)
    telling = (psi.mean(axis=1).between(0.1, 0.9) == alternative) & (reads.mean(axis=1) >= 3)
    psi, reads = psi.loc[telling, cells].fillna(0).to_numpy(), reads.loc[telling, cells].to_numpy(int)
    included = (2 * psi / (1 + psi) * reads).round().astype(int)
    return included, reads - included, sheet.loc[cells].reset_index(drop=True)


def chen(rng, events, alternative=True):
    """Some expressed exons with both isoforms common, or else one rare. The table adds up the inclusion junctions."""
    included, skipped, sheet = _chen(alternative)
    chosen = rng.choice(len(included), events, replace=False)
    entering = rng.binomial(included[chosen], 0.5)
    return Study(np.array([entering, included[chosen] - entering, skipped[chosen]]), sheet)


def with_skipping(rng, study, share):
    """That share of the including molecules skips the exon instead. It has shape (events, cells)."""
    reads = study.reads.copy()
    lost = rng.binomial(reads[:2], share)
    reads[:2] -= lost
    reads[2] += rng.binomial(lost.sum(axis=0), 0.5)
    return replace(study, reads=reads)
