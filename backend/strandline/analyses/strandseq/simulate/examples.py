"""The built-in examples."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.simulate.cells import GRCH38, Experiment, Translocation, Variant
from strandline.contract.declaration import Example

MB = 1_000_000
_CONDITIONS = ["control"] * 24 + ["treated"] * 24


def small_tumour() -> Experiment:
    """A scale model of a genome, with three subclones, a translocation and four failed libraries."""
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
        exchanges_per_mb=[0.003 if condition == "control" else 0.012 for condition in _CONDITIONS],
        bias=0.15,
        failed={cells[-1]: "thin", cells[-2]: "thin", cells[-3]: "unspecific", cells[-5]: "doublet"},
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
    groups = pd.DataFrame({"cell": map(experiment.name, range(experiment.cells)), "condition": _CONDITIONS})
    groups.to_csv(folder / "groups.tsv", sep="\t", index=False)
    return Example(
        inputs={
            "cells": sorted((folder / "cells").glob("*.bam")),
            "groups": [folder / "groups.tsv"],
            "track": [folder / "track.tsv"],
            "variants": [haplotypes.write_vcf(folder / "snvs.vcf", experiment)],
            "intervals": [folder / "intervals.bed"],
        }
    )


FAMILY_INVERSIONS = {
    ("chr1", 2_000_000, 2_600_000): {"father": "h1", "child": "h1"},
    ("chr1", 6_100_000, 6_130_000): {"father": "hom", "mother": "h2", "child": "hom"},
    ("chr2", 1_450_000, 1_470_000): {"father": "hom", "mother": "hom", "child": "hom"},
    ("chr2", 5_000_000, 5_080_000): {"mother": "hom", "child": "h2"},
    ("chr3", 3_300_000, 3_450_000): {"father": "h2", "mother": "h1"},
    ("chr3", 6_720_000, 6_760_000): {"mother": "h1", "child": "h2"},
}


def write_inversions_example(folder: Path) -> Example:
    """A father, a mother and their child, with inversions of 20 to 600 kb."""
    from strandline.analyses.strandseq.simulate.reads import Haplotypes, write_bam

    (folder / "cells").mkdir(exist_ok=True)
    for seed, person in enumerate(("father", "mother", "child"), 1):
        own = [
            Variant(*place, f"inv_{forms[person]}", range(16))
            for place, forms in FAMILY_INVERSIONS.items()
            if person in forms
        ]
        lengths = {"chr1": 9 * MB, "chr2": 8 * MB, "chr3": 8 * MB}
        experiment = Experiment(lengths, 16, own, bin_size=10_000, reads_per_mb=(150, 300), p=0.85, seed=seed)
        # All three have the same sites, as if from a population's list.
        haplotypes = Haplotypes.of(replace(experiment, seed=1), spacing=10_000)
        for cell in experiment:
            write_bam(
                folder / "cells" / f"{person}_{cell.name}.bam",
                experiment,
                replace(cell, name=f"{person}_{cell.name}"),
                haplotypes,
                on_snvs=0.3,
                sample=person,
            )
    (folder / "pedigree.tsv").write_text("sample\tfather\tmother\nchild\tfather\tmother\n")
    variants = haplotypes.write_vcf(folder / "sites.vcf", experiment, sample=None)
    cells = sorted((folder / "cells").glob("*.bam"))
    return Example(inputs={"cells": cells, "variants": [variants], "pedigree": [folder / "pedigree.tsv"]})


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
