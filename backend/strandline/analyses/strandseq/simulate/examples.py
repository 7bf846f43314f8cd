"""The built-in examples."""

from pathlib import Path

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.simulate.cells import GRCH38, Experiment, Translocation, Variant
from strandline.contract.declaration import Example

MB = 1_000_000


def small_tumour() -> Experiment:
    """A scale model of a genome, with three subclones, a translocation and three failed cells."""
    cells = np.random.default_rng(4).permutation(48).tolist()
    first, nested, second = cells[:20], cells[:9], cells[20:33]
    sizes = {"chr1": 34, "chr2": 30, "chr3": 26, "chr4": 22, "chr5": 20, "chr6": 18, "chr7": 16, "chrX": 20}
    return Experiment(
        {name: size * MB for name, size in sizes.items()},
        cells=len(cells),
        variants=[
            Variant("chr1", 11 * MB, 14 * MB, "inv_h1", cells),
            Variant("chr2", 18 * MB, 24 * MB, "del_h1", first),
            Variant("chr5", 4 * MB, 9 * MB, "dup_h2", first),
            Variant("chr4", 0, 22 * MB, "gain_h1", nested),
            Variant("chr3", 5 * MB, 8 * MB, "idup_h2", nested),
            Variant("chr6", 11 * MB, 18 * MB, "del_h2", second),
            Variant("chr3", 16 * MB, 20 * MB, "inv_h2", second),
            Variant("chr1", 25 * MB, 26 * MB, "del_hom", second),
            Variant("chrX", 6 * MB, 12 * MB, "del_h1", cells[40:41]),
        ],
        translocations=[Translocation("chr7", 10 * MB, onto="chrX")],
        bin_size=200_000,
        reads_per_mb=(60, 110),
        p=0.8,
        exchanges_per_mb=0.004,
        bias=0.15,
        failed={cells[-1]: "thin", cells[-2]: "thin", cells[-3]: "unspecific"},
    )


def write_cells_example(folder: Path) -> Example:
    from strandline.analyses.strandseq.simulate.reads import Haplotypes, write_bam

    experiment = small_tumour()
    haplotypes = Haplotypes.of(experiment, spacing=50_000)
    (folder / "cells").mkdir(exist_ok=True)
    for cell in experiment:
        write_bam(folder / "cells" / f"{cell.name}.bam", experiment, cell, haplotypes, on_snvs=0.3)
    track = experiment.track()
    track.loc[track["start"].between(9 * MB, 9.3 * MB), "class"] = "None"  # the centromeres
    track.to_csv(folder / "track.tsv", sep="\t", index=False)
    experiment.truth().to_csv(folder / "truth.tsv", sep="\t", index=False)
    (folder / "intervals.bed").write_text(
        "chr1\t11000000\t14000000\tknown inversion\nchr2\t3000000\t5000000\tcontrol\n"
    )
    return Example(
        inputs={
            "cells": sorted((folder / "cells").glob("*.bam")),
            "track": [folder / "track.tsv"],
            "variants": [haplotypes.write_vcf(folder / "snvs.vcf", experiment)],
            "intervals": [folder / "intervals.bed"],
        }
    )


def write_links_example(folder: Path) -> Example:
    experiment = Experiment(
        GRCH38,
        cells=60,
        variants=[Variant("chr10", 60 * MB, 130 * MB, "gain_h1", range(60), carried_by="chrX")],
        translocations=[Translocation("chr9", 131 * MB, onto="chr22"), Translocation("chr15", 88 * MB, "chr17", True)],
        bin_size=MB,
    )
    cells = list(experiment)
    pd.concat(map(experiment.states, cells)).to_csv(folder / "strand_states.tsv", sep="\t", index=False)
    strands = {"cell": [cell.name for cell in cells], "extra 10q": ["CW"[cell.extra_strands[0]] for cell in cells]}
    pd.DataFrame(strands).to_csv(folder / "extra_copies.tsv", sep="\t", index=False)
    return Example(inputs={"states": [folder / "strand_states.tsv"], "extra_copies": [folder / "extra_copies.tsv"]})


def write_power_example(_: Path) -> Example:
    return Example()
