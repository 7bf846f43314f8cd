"""Tables about the SNVs' phase."""

import numpy as np
import pandas as pd
from scipy import special

from strandline.analyses.strandseq.model.bins import Bins
from strandline.analyses.strandseq.model.orientation import SnvPhase
from strandline.analyses.strandseq.model.phasing import LIKELY, Snvs


def phase_tables(name: str, phase: SnvPhase, snvs: Snvs, bins: Bins) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row per chromosome, and a row per SNV that is phased, or that the file and the reads agree is heterozygous."""
    kept = phase.phased | (snvs.genotyped & (phase.heterozygous >= LIKELY))
    frame, log_odds, phased = snvs.frame[kept], phase.log_odds[kept], phase.phased[kept]
    swapped = phased & (log_odds < 0)
    each = frame[["position", "id", "ref", "alt"]].assign(
        sample=name,
        chrom=pd.array(bins.names(frame["chromosome"].to_numpy()), "str"),
        allele_1=np.where(swapped, frame["second"], frame["first"]),
        allele_2=np.where(swapped, frame["first"], frame["second"]),
        phased=phased,
        quality=np.minimum(99, -10 * special.log_expit(-np.abs(log_odds)) / np.log(10)).astype(np.int32),
    )
    numbers = phase.chromosomes["chromosome"].to_numpy()
    listed, heterozygous, done = (
        np.rint(np.bincount(snvs.frame["chromosome"], weights)[numbers]).astype(np.int64)
        for weights in (None, np.maximum(phase.phased, special.expit(phase.heterozygous)), phase.phased)
    )
    where = pd.DataFrame(
        {"sample": name, "chrom": bins.names(numbers), "listed": listed, "snvs": heterozygous, "phased": done}
    )
    return where.assign(share=done / np.where(heterozygous, heterozygous, np.nan)).join(
        phase.chromosomes.drop(columns="chromosome")
    ), each
