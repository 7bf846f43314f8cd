"""Tables about the SNVs' phase."""

import numpy as np
import pandas as pd
from scipy import special

from strandline.analyses.strandseq.model.bins import Bins
from strandline.analyses.strandseq.model.orientation import SnvPhase
from strandline.analyses.strandseq.model.phasing import Snvs


def phase_tables(name: str, phase: SnvPhase, snvs: Snvs, bins: Bins, least: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row per chromosome, and a row per SNV. An SNV is phased if its phase has probability `least`."""
    frame, sureness = snvs.frame, np.abs(phase.log_odds)
    phased = sureness >= special.logit(least)
    swapped = phased & (phase.log_odds < 0)
    each = frame[["position", "id", "ref", "alt"]].assign(
        sample=name,
        chrom=bins.names(frame["chromosome"].to_numpy()),
        allele_1=np.where(swapped, frame["second"], frame["first"]),
        allele_2=np.where(swapped, frame["first"], frame["second"]),
        phased=phased,
        quality=np.minimum(99, -10 * special.log_expit(-sureness) / np.log(10)).astype(np.int32),
    )
    numbers = phase.chromosomes["chromosome"].to_numpy()
    total, done = np.bincount(frame["chromosome"])[numbers], np.bincount(frame["chromosome"], phased)[numbers]
    where = pd.DataFrame({"sample": name, "chrom": bins.names(numbers), "snvs": total, "phased": done.astype(np.int64)})
    return where.assign(share=done / total).join(phase.chromosomes.drop(columns="chromosome")), each
