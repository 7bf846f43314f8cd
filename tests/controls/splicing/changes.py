"""Changes in events and in intron clusters, from junction files."""

from functools import cache

import numpy as np
import pandas as pd
from scipy import special

import strandline
from tests.analyses.splicing.studies import (
    gene_numbers,
    scattered,
    sequenced,
    write_cassettes,
    write_retention,
    write_sheet,
)
from tests.controls.harness import CONFIDENCE, NOTHING, NUISANCE, PLANTED, at_least, at_most, control
from tests.support import fault_data, real_data

EVENTS, CLUSTERS, STUDIES = "events with p < 0.05", "clusters with p < 0.05", "studies with any call"
FINDS_NOTHING = {EVENTS: at_most(0.065), CLUSTERS: at_most(0.065), STUDIES: at_most(0.1)}
FOUND, FOUND_CLUSTERS, FALSE = "changed events found", "changed clusters found", "calls that are false"
GEUVADIS = "58 real people (Geuvadis)"
GENES, CHANGED = 400, 40


def null_control(kind, trial, data, full=50):
    return control("splicing", kind, trial, data=data, expects=FINDS_NOTHING, quick=3, full=full)


def nothing_found(inputs):
    result = strandline.splicing(**inputs, threads=1)
    events, clusters = result.changes, result.cluster_changes
    return {
        EVENTS: ((events.p < 0.05).sum(), events.p.count()),
        CLUSTERS: ((clusters.p < 0.05).sum(), clusters.p.count()),
        STUDIES: ((events.q < 0.05).any() or (events.exon_q < 0.05).any() or (clusters.q < 0.05).any(), 1),
    }


@cache
def geuvadis():
    folder = real_data("splicing", "more", "geuvadis")
    counts = pd.read_csv(folder / "Geuvadis_M_vs_F_perind_numers.counts_sample.gz", sep=" ")
    people = pd.read_csv(folder / "groups.txt", sep=" ", names=["sex", "population"], index_col=0)
    return counts, people.loc[counts.columns]


def write_people(folder, counts, **columns):
    counts.to_csv(folder / "perind_numers.counts", sep=" ", index_label=False)
    return {
        "junctions": folder / "perind_numers.counts",
        "annotation": fault_data("splicing", "geuvadis_thinned", "genes.gtf.gz"),
        "groups": write_sheet(folder, counts.columns, **columns),
    }


@null_control(NOTHING, "Sex shuffled within populations", GEUVADIS)
def shuffled_people(folder, seed):
    (counts, people), rng = geuvadis(), np.random.default_rng(seed)
    sex = people.groupby("population").sex.transform(rng.permutation)
    return nothing_found(write_people(folder, counts, group=sex.to_numpy(), batch=people.population.to_numpy()))


@null_control(NOTHING, "4 against 4, drawn at random", GEUVADIS)
def few_people(folder, seed):
    counts = geuvadis()[0].sample(8, axis=1, random_state=seed)
    return nothing_found(write_people(folder, counts, group=list("aaaabbbb")))


@null_control(NOTHING, "Cells of one type, split at random", "real neurons (Tasic et al. 2016)", full=30)
def shuffled_cells(folder, seed):
    tasic = real_data("splicing", "tasic2016")
    cells = pd.read_csv(tasic / "groups.tsv", sep="\t", index_col=0).query("group == 'Rbp4_tdTpositive'").index
    sheet = write_sheet(
        folder, cells, group=np.random.default_rng(seed).permutation(np.resize(list("aab"), len(cells)))
    )
    annotation = tasic / "gencode.vM10.annotation.subset.gtf.gz"
    return nothing_found({"junctions": tasic / "sj_out_tab.tar.gz", "annotation": annotation, "groups": sheet})


@null_control(NUISANCE, "One half thinned to a tenth of its reads", GEUVADIS)
def depth(folder, seed):
    counts, rng = geuvadis()[0], np.random.default_rng(seed)
    thin = rng.permutation(counts.shape[1]) % 2
    thinned = pd.DataFrame(rng.binomial(counts, np.where(thin, 0.1, 1)), counts.index, counts.columns)
    return nothing_found(write_people(folder, thinned, group=np.where(thin, "thin", "full")))


@null_control(NUISANCE, "12 against 2 molecules a cell, at equal reads", "simulated, 60 cells a group")
def capture(folder, seed):
    rng, captured = np.random.default_rng(seed), np.repeat([12, 2], 60)
    molecules = rng.poisson(captured, (200, 120))
    included = rng.binomial(molecules, rng.uniform(0.05, 0.95, (200, 1)))
    reads = rng.poisson(rng.gamma([included, molecules - included], 60 / captured))
    return nothing_found(write_cassettes(folder, rng, *reads, group=captured.astype(str)))


@null_control(NUISANCE, "Donors differ, 3 against 3", "simulated, 20 cells a donor")
def donors(folder, seed):
    rng, donor = np.random.default_rng(seed), np.repeat(np.arange(6), 20)
    psi = special.expit(rng.normal(0, 1, (200, 1)) + rng.normal(0, 0.4, (200, 6))[:, donor])
    reads = sequenced(rng, scattered(rng, psi, 0.2), 30)
    return nothing_found(write_cassettes(folder, rng, *reads, donor=donor, group=np.where(donor < 3, "a", "b")))


@null_control(NUISANCE, "Two batches that hold most of one group each", "simulated, 10 against 10")
def batches(folder, seed):
    rng, batch = np.random.default_rng(seed), np.repeat([0, 1, 0, 1], [8, 2, 2, 8])
    psi = special.expit(rng.normal(0, 1, (GENES, 1)) + rng.normal(0, 0.8, (GENES, 1)) * batch)
    reads = sequenced(rng, scattered(rng, psi, 0.02))
    return nothing_found(write_cassettes(folder, rng, *reads, batch=batch, group=np.repeat(["a", "b"], 10)))


def four_against_four(folder, seed, *, shift=0.0, rho=0.02):
    """The first genes change by `shift`. At a fifth of all, the second group has this `rho`."""
    rng, second = np.random.default_rng(seed), np.arange(8) >= 4
    psi = rng.uniform(0.1, 0.6, (GENES, 1)) + shift * second * (np.arange(GENES) < CHANGED)[:, None]
    psi = scattered(rng, psi, np.where((rng.random((GENES, 1)) < 0.2) & second, rho, 0.02))
    return write_cassettes(folder, rng, *sequenced(rng, psi), group=np.where(second, "b", "a"))


@null_control(NUISANCE, "One group scatters far more at a fifth of the events", "simulated, 4 against 4")
def scatter(folder, seed):
    return nothing_found(four_against_four(folder, seed, rho=0.4))


def planted_found(inputs):
    result = strandline.splicing(**inputs, threads=1)
    events, clusters = (
        gene_numbers(rows[rows.q < 0.05]) < CHANGED for rows in (result.changes, result.cluster_changes)
    )
    return {
        FOUND: (events.sum(), CHANGED),
        FOUND_CLUSTERS: (clusters.sum(), CHANGED),
        FALSE: ((~events).sum(), len(events)),
    }


def planted_control(trial, data, least=0.9):
    expects = {FOUND: at_least(least), FOUND_CLUSTERS: at_least(least - 0.1), FALSE: at_most(0.075)}
    return control("splicing", PLANTED, trial, data=data, expects=expects, quick=2, full=30)


@planted_control("A tenth of the events change by 0.3", "simulated, 4 against 4")
def plain_change(folder, seed):
    return planted_found(four_against_four(folder, seed, shift=0.3))


@planted_control("The same, while one group scatters more at a fifth", "simulated, 4 against 4", least=0.4)
def change_amid_scatter(folder, seed):
    return planted_found(four_against_four(folder, seed, shift=0.3, rho=0.4))


@planted_control("Odds rise 2.7 times within patients who differ widely", "simulated, 6 pairs", least=0.8)
def paired_change(folder, seed):
    rng, patient, after = np.random.default_rng(seed), np.arange(12) % 6, np.arange(12) >= 6
    logit = rng.normal(0, 1, (GENES, 6))[:, patient] + after * (np.arange(GENES) < CHANGED)[:, None]
    reads = sequenced(rng, scattered(rng, special.expit(logit), 0.005))
    return planted_found(write_cassettes(folder, rng, *reads, patient=patient, group=np.where(after, "b", "a")))


@control(
    "splicing",
    PLANTED,
    "In 30 clusters, half the people lose 30% of the main intron's reads to a rival",
    data=GEUVADIS,
    expects={FOUND_CLUSTERS: at_least(0.8), "sizes within 0.1": at_least(0.9), FALSE: at_most(0.075)},
    quick=2,
    full=30,
)
def change_in_people(folder, seed):
    counts, rng = geuvadis()[0].copy(), np.random.default_rng(seed)
    changed, cluster = rng.permutation(counts.shape[1]) % 2 > 0, counts.index.str.split(":").str[3]
    pairs = [rows.sum(axis=1).sort_values().index for _, rows in counts.groupby(cluster) if len(rows) == 2]
    pairs = [pair for pair in pairs if counts.loc[pair[1]].median() >= 20]
    sizes = {}
    for rival, main in (pairs[at] for at in rng.choice(len(pairs), 30, replace=False)):
        moved = rng.binomial(counts.loc[main], 0.3 * changed)
        share = (counts.loc[main] / counts.loc[[main, rival]].sum()).mean()
        counts.loc[main] -= moved
        counts.loc[rival] += moved
        starts, ends = zip(*(map(int, name.split(":")[1:3]) for name in (main, rival)), strict=True)
        sizes[f"{main.split(':')[0]}:{min(starts) + 1}-{max(ends) - 1}:{main[-1]}"] = 0.3 * share
    result = strandline.splicing(**write_people(folder, counts, group=np.where(changed, "b", "a")), threads=1)
    called = result.cluster_changes.query("q < 0.05").set_index("cluster").delta_usage.abs()
    errors = (called - pd.Series(sizes)).dropna().abs()
    return {
        FOUND_CLUSTERS: (len(errors), len(sizes)),
        "sizes within 0.1": ((errors < 0.1).sum(), len(errors)),
        FALSE: (len(called) - len(errors), len(called)),
    }


@control(
    "splicing",
    NUISANCE,
    "One group has twice the unspliced RNA, and 10 of 150 introns change beyond that",
    data="simulated alignments, 4 against 4",
    expects={"other introns with p < 0.05": at_most(0.065), "changed introns found": at_least(0.9)},
    quick=1,
    full=20,
)
def unspliced_background(folder, seed):
    rng, second = np.random.default_rng(seed), np.arange(8) >= 4
    logit = rng.normal(-2.5, 0.5, (150, 1)) + second * (np.log(2) + 1.6 * (np.arange(150) < 10)[:, None])
    retention = special.expit(logit + rng.normal(0, 0.15, logit.shape) + rng.normal(0, 0.1, 8))
    changes = strandline.splicing(**write_retention(folder, rng, retention, group=second), threads=1).changes
    changed = gene_numbers(changes) < 10
    return {
        "other introns with p < 0.05": ((changes.p[~changed] < 0.05).sum(), changes.p[~changed].count()),
        "changed introns found": ((changes.q[changed] < 0.05).sum(), 10),
    }


@control(
    "splicing",
    CONFIDENCE,
    "95% intervals of Psi, with donors that differ",
    data="simulated, 4 donors of 5 samples a group",
    expects={"samples' that hold": at_least(0.93), "groups' that hold": at_least(0.93)},
    quick=1,
    full=25,
)
def intervals(folder, seed):
    rng, donor, mean = np.random.default_rng(seed), np.repeat(np.arange(8), 5), np.linspace(0.2, 0.8, 12)
    psi = scattered(rng, scattered(rng, np.tile(mean[:, None], 8), 0.05)[:, donor], 0.05)
    inputs = write_cassettes(folder, rng, *sequenced(rng, psi), donor=donor, group=np.where(donor < 4, "a", "b"))
    result, samples, groups = strandline.splicing(**inputs, threads=1), [], []
    for event, gene in zip(result.events.event, gene_numbers(result.events), strict=True):
        rows = result.figure_numbers("psi_by_group", event=event).assign(true=psi[gene]).dropna(subset="psi")
        samples += rows.true.between(rows.lower, rows.upper).tolist()
        rows = result.figure_numbers("event_view", event=event).drop_duplicates("track")
        groups += ((rows.lower <= mean[gene]) & (mean[gene] <= rows.upper)).tolist()
    return {"samples' that hold": (sum(samples), len(samples)), "groups' that hold": (sum(groups), len(groups))}
