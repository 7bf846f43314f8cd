"""`tss-changes` must keep its error rate with three replicates, and `tss-strains` must tell silent from absent."""

import numpy as np
import pandas as pd

import strandline
from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.model.simulated_reads import SimulationPlan
from strandline.analyses.tss.model.simulated_variants import simulate_counts, simulate_relative
from strandline.analyses.tss.reading.organism import read_genome
from strandline.contract.inputs import Source
from strandline.formats.fasta import write_fasta
from strandline.inputs.genome import Genome
from tests.analyses.tss.studies import Simulated
from tests.controls.harness import CONFIDENCE, NOTHING, NUISANCE, PLANTED, at_least, at_most, between, control
from tests.support import real_data

NAMES = [f"{condition}_rep{replicate}" for condition in "ab" for replicate in (1, 2, 3)]
ANY_CALL, ANY_SWITCH = "studies in which a site changes", "studies in which a gene switches site"


def compared(folder, counts, names=NAMES, sheet=None, **inputs):
    """Each gene has two sites."""
    numbers = np.arange(len(counts))
    places = pd.DataFrame(
        {"replicon": "c", "position": 1000 * (1 + numbers // 2) - 50 * (1 + numbers % 2), "strand": "+"}
    )
    places.join(pd.DataFrame(counts, columns=names)).to_csv(folder / "counts.csv", index=False)
    if sheet is not None:
        sheet.to_csv(inputs.setdefault("libraries", folder / "libraries.csv"), index=False)
    result = strandline.tss_changes(folder / "counts.csv", **inputs)
    return result, result.changes.sort_values(
        ["position"], key=lambda at: at + 100 * (at % 1000 == 900), ignore_index=True
    )


@control(
    "tss-changes",
    NOTHING,
    "Three against three replicates of one condition",
    data="simulated counts at 1,000 sites, whose dispersions differ",
    expects={ANY_CALL: at_most(0.05), ANY_SWITCH: at_most(0.05)},
    quick=3,
    full=100,
)
def replicates(folder, seed):
    genes = folder / "genes.gff"
    genes.write_text("".join(f"c\tx\tgene\t{at}\t{at + 500}\t.\t+\t.\tID=g{at}\n" for at in range(1000, 501_000, 1000)))
    result, changes = compared(folder, simulate_counts(np.random.default_rng(seed), np.zeros(1000)), annotation=genes)
    return {ANY_CALL: (changes["change"].any(), 1), ANY_SWITCH: (result.summary["switching_genes"] > 0, 1)}


@control(
    "tss-changes",
    NUISANCE,
    "The same from tracks through `tss`, with one side a quarter as deep",
    data="simulated reads",
    expects={ANY_CALL: at_most(0.05)},
    quick=2,
    full=20,
)
def depth(folder, seed):
    study = Simulated(folder, SimulationPlan(80_000, conditions=1, replicates=6, controls=False, seed=seed))
    libraries = [
        one._replace(condition=side, start=one.start[::every], end=one.end[::every])
        for one, (side, every) in zip(study.libraries, [("a", 1), ("b", 4)] * 3, strict=True)
    ]
    sites = strandline.tss(study.tracks("tracks", libraries, ends=True), genome=study.genome)
    return {ANY_CALL: (strandline.tss_changes(sites).changes["change"].any(), 1)}


def shuffled_real_counts(rng):
    """1,000 sites in 12 libraries, labelled at random within each real condition, which becomes the batch."""
    sheet = pd.read_csv(real_data("tss", "more", "tier", "libraries.tsv"), sep="\t").rename(
        columns={"condition": "batch"}
    )
    sheet = sheet.sample(frac=1, random_state=rng).sort_values("batch", kind="stable").assign(condition=list("ab") * 6)
    counts = pd.read_csv(real_data("tss", "more", "tier", "counts.tsv.gz"), sep="\t").sample(1000, random_state=rng)
    return counts[sheet["library"]].to_numpy(), sheet


@control(
    "tss-changes",
    NUISANCE,
    "Labels shuffled within four real conditions, which are named as batches",
    data="real: 12 libraries of *Synechocystis*",
    expects={ANY_CALL: at_most(0.05)},
    quick=2,
    full=60,
)
def shuffled(folder, seed):
    counts, sheet = shuffled_real_counts(np.random.default_rng(seed))
    return {ANY_CALL: (compared(folder, counts, sheet["library"], sheet)[1]["change"].any(), 1)}


@control(
    "tss-changes",
    PLANTED,
    "Reads of one side thinned two- or eightfold at a tenth of the sites",
    data="real: the same libraries, six against six",
    expects={
        "twofold changes found": at_least(0.25),
        "eightfold changes found": at_least(0.9),
        "calls that are false": at_most(0.05),
        "eightfold changes put at 5- to 13-fold": at_least(0.8),
    },
    quick=1,
    full=20,
)
def thinned(folder, seed):
    rng = np.random.default_rng(seed)
    counts, sheet = shuffled_real_counts(rng)
    truth = rng.choice([0, -1, 1, -3, 3], len(counts), p=[0.9, 0.025, 0.025, 0.025, 0.025])
    side = np.where(sheet["condition"] == "b", 1, -1)
    changes = compared(
        folder, rng.binomial(counts, 2.0 ** np.minimum(truth[:, None] * side, 0)), sheet["library"], sheet
    )[1]
    called, small, large = changes["change"].notna(), np.abs(truth) == 1, np.abs(truth) == 3
    return {
        "twofold changes found": (called[small].sum(), small.sum()),
        "eightfold changes found": (called[large].sum(), large.sum()),
        "calls that are false": (called[truth == 0].sum(), called.sum()),
        "eightfold changes put at 5- to 13-fold": (
            ((changes["log2_fold_change"] - truth).abs() < 0.7)[large].sum(),
            large.sum(),
        ),
    }


@control(
    "tss-changes",
    CONFIDENCE,
    "Three against three replicates, with 3% of the sites changed fourfold",
    data="simulated counts at 1,000 sites",
    expects={"calls that are false": at_most(0.05), "true changes within two standard errors": between(0.93, 0.98)},
    quick=1,
    full=40,
)
def errors(folder, seed):
    rng = np.random.default_rng(seed)
    truth = rng.choice([0, -2, 2], 1000, p=[0.97, 0.015, 0.015])
    changes = compared(folder, simulate_counts(rng, truth.astype(float)))[1]
    called, held = (
        changes["change"].notna(),
        (changes["log2_fold_change"] - truth).abs() <= 2 * changes["standard_error"],
    )
    return {
        "calls that are false": (called[truth == 0].sum(), called.sum()),
        "true changes within two standard errors": (held.sum(), changes["standard_error"].count()),
    }


def relative(folder, seed, divergence, silenced):
    """The result for 200 kb of a real genome and a made-up relative, and each site's true state."""
    rng, source = np.random.default_rng(seed), real_data("tss", "more", "campylobacter")
    (whole,) = read_genome(Genome((Source.of(source / "NC_002163.fa.gz"),))).values()
    first, axis = 200_000 * (seed - 1), Axis(["a"], np.array([200_000]))
    own = pd.read_csv(source / "NC_002163.sites.tsv", sep="\t").assign(replicon="a")
    own = own.assign(position=own["position"] - first).query("0 < position <= 200_000")
    at = axis.place(np.zeros(len(own), int), own["position"].to_numpy(), (own["strand"] == "-").to_numpy())
    bases, moved, _ = simulate_relative(rng, axis, whole[first:][:200_000], at, divergence)
    own["truth"] = np.where(moved == 0, "absent", np.where(rng.random(len(own)) < silenced, "silent", "detected"))
    moved = moved[own["truth"] == "detected"]
    other = pd.DataFrame({"replicon": "b", "position": abs(moved), "strand": np.where(moved > 0, "+", "-")})
    for name, sites, sequence in (("a", own, whole[first:][:200_000]), ("b", other, bases)):
        sites.to_csv(folder / f"{name}.csv", index=False)
        write_fasta(folder / f"{name}.fa", {name: sequence})
    return strandline.tss_strains(sorted(folder.glob("*.csv")), sorted(folder.glob("*.fa"))).strains.merge(own)


@control(
    "tss-strains",
    NUISANCE,
    "Every site kept in a relative with 3% substitutions, small deletions, an inversion and another origin",
    data="real: genome and sites of *Campylobacter jejuni*",
    expects={"shared sites called silent or absent": at_most(0.01)},
    quick=1,
    full=8,
)
def rearranged(folder, seed):
    shared = relative(folder, seed, 0.03, silenced=0).query("truth == 'detected'")
    return {"shared sites called silent or absent": ((shared["state"] != "detected").sum(), len(shared))}


@control(
    "tss-strains",
    PLANTED,
    "A fifth of the sites silenced, and an island deleted",
    data="real: the same genome and sites",
    expects={"silenced sites called silent": at_least(0.98), "deleted sites called absent": at_least(0.95)},
    quick=1,
    full=8,
)
def lost(folder, seed):
    rows = relative(folder, seed, 0.01, silenced=0.2)
    silent, absent = (rows["state"][rows["truth"] == state] == state for state in ("silent", "absent"))
    return {
        "silenced sites called silent": (silent.sum(), len(silent)),
        "deleted sites called absent": (absent.sum(), len(absent)),
    }
