"""`tss` must stop when nothing was enriched, go on when something was, and know how many of its calls are false."""

import numpy as np

import strandline
from strandline.analyses.tss.model.simulated_reads import SimulationPlan
from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from tests.analyses.tss.studies import Simulated
from tests.controls.harness import CONFIDENCE, NOTHING, NUISANCE, PLANTED, at_least, at_most, between, control
from tests.support import real_data

RANGE = "simulated: 20,000 to 1.5 million reads per Mb, noise 0.3 to 10, with and without genome and genes"
STOPS = {"not-enriched", "swapped-libraries", "swapped-strands"}


def study_of(folder, seed, **plan):
    """Sixteen seeds in a row go through every depth and noise. Shallow studies get a longer genome."""
    depth, length = [(300_000, 100_000), (20_000, 600_000), (1_500_000, 60_000), (100_000, 200_000)][(seed - 1) % 4]
    noise = [1, 3, 0.3, 10][(seed - 1) // 4 % 4]
    study = Simulated(folder, SimulationPlan(length, depth, noise, **{"conditions": 1, "seed": seed} | plan))
    given = [("annotation", study.annotation), ("genome", study.genome)][(seed - 1) % 3 :]
    return study, dict(given)


def calls(tracks, **inputs):
    """None if the run stops."""
    try:
        return strandline.tss(tracks, **inputs).summary["sites"]
    except InputError as error:
        if error.code not in STOPS:
            raise
        return None


def as_pair(first, second):
    return [first._replace(enriched=True, replicate="1"), second._replace(enriched=False, replicate="1")]


def biased(study, libraries, seed):
    """Reads are lost unless their first bases suit the ligase, up to a hundredfold."""
    rng, codes = np.random.default_rng(seed), study.axis.encode(study.sequences)[0]
    liking = np.c_[rng.permuted(np.tile([1, 0.7, 0.5, 0.4], (5, 1)), axis=1), np.ones(5)]
    chances = (liking[np.arange(5), codes[one.start[:, None] + np.arange(-2, 3)]].prod(axis=1) for one in libraries)
    kept = (rng.random(len(chance)) < chance for chance in chances)
    return [one._replace(start=one.start[own], end=one.end[own]) for one, own in zip(libraries, kept, strict=True)]


def unstopped(study, given, trials):
    """For each trial, whether it went on and gave at least 1% of the true study's calls."""
    found = {name: calls(study.tracks(str(at), own), **given) for at, (name, own) in enumerate(trials.items())}
    limit = 0.01 * calls(study.tracks("true"), **given) if any(found.values()) else 1
    return {name: ((count or 0) >= limit, 1) for name, count in found.items()}


TWO_CONTROLS, TWO_ENRICHED, BIASED, ROLES = (
    f"runs on {what} that neither stop nor stay under 1% of the true study's calls"
    for what in ("two controls", "two enriched replicates", "plain RNA-seq with library bias", "exchanged roles")
)


@control(
    "tss",
    NOTHING,
    "Two libraries of one kind given as enriched and control",
    data=RANGE,
    expects={TWO_CONTROLS: at_most(0), TWO_ENRICHED: at_most(0)},
    quick=2,
    full=48,
)
def alike(folder, seed):
    study, given = study_of(folder, seed)
    return unstopped(
        study, given, {TWO_CONTROLS: as_pair(*study.libraries[2:]), TWO_ENRICHED: as_pair(*study.libraries[:2])}
    )


@control(
    "tss",
    NUISANCE,
    "Reads that prefer some first bases, or enriched and control exchanged",
    data=RANGE,
    expects={BIASED: at_most(0), ROLES: at_most(0)},
    quick=2,
    full=48,
)
def misleading(folder, seed):
    study, given = study_of(folder, seed, replicates=1 + seed % 2)
    deeper = SimulationPlan(study.plan.length, 8 * study.plan.depth, study.plan.noise, 1, 1, seed=seed, enrichment=1)
    (folder / "plain").mkdir()
    plain = Simulated(folder / "plain", deeper).libraries[1]
    halves = np.random.default_rng(seed).random(len(plain.start)) < 0.5
    pair = as_pair(*(plain._replace(start=plain.start[half], end=plain.end[half]) for half in (halves, ~halves)))
    exchanged = [one._replace(enriched=not one.enriched) for one in study.libraries]
    return unstopped(study, given, {BIASED: biased(study, pair, seed), ROLES: exchanged})


def real_tracks(name, roles, strands=("forward", "reverse")):
    return [
        Source(f"{role}_{given}.wig", next(real_data("tss", name).glob(f"{library}_{strand}.*")))
        for library, role in roles.items()
        for strand, given in zip(("forward", "reverse"), strands, strict=True)
    ]


@control(
    "tss",
    NUISANCE,
    "Two enriched replicates as the two sides, or the roles or the strands exchanged",
    data="real: *Alteromonas*, *Synechocystis* and *E. coli*, with genome and genes",
    expects={"runs that go on": at_most(0)},
    quick=2,
    full=7,
)
def mislabelled(_, seed):
    swapped = ("reverse", "forward")
    name, *tracks = [
        ("alteromonas", {"enriched_rep1": "TEX", "enriched_rep2": "noTEX"}),
        ("alteromonas", {"enriched_rep1": "noTEX_rep1", "enriched_rep2": "noTEX_rep2", "control_rep1": "TEX"}),
        ("alteromonas", {"enriched_rep2": "TEX", "enriched_rep1": "noTEX"}),
        ("alteromonas", {"enriched_rep1": "TEX", "control_rep1": "noTEX"}, swapped),
        ("synechocystis", {"enriched": "noTEX", "control": "TEX"}),
        ("synechocystis", {"enriched": "TEX", "control": "noTEX"}, swapped),
        ("ecoli", {"enriched": "TEX"}, swapped),
    ][seed - 1]
    genome, genes = (next(real_data("tss", name).glob(f"{file}.*")) for file in ("genome", "genes"))
    found = calls(
        real_tracks(name, *tracks), genome=genome, annotation=genes, unit=1 if name == "synechocystis" else None
    )
    return {"runs that go on": (found is not None, 1)}


@control(
    "tss",
    NUISANCE,
    "An rRNA operon added as 85% of the controls and 3% of the enriched libraries",
    data="simulated, with no rRNA in the annotation",
    expects={"calls elsewhere that come or go": at_most(0.03)},
    quick=1,
    full=6,
)
def rrna(folder, seed):
    study, rng = (
        Simulated(folder, SimulationPlan(200_000, conditions=1, replicates=1, seed=seed)),
        np.random.default_rng(seed),
    )
    rate, flooded = rng.lognormal(0, 1.2, 5000), []
    for one in study.libraries:
        more = (
            study.axis.offsets[0]
            + 50_500
            + rng.choice(5000, int(len(one.start) * (0.03 if one.enriched else 5.7)), p=rate / rate.sum())
        )
        flooded.append(
            one._replace(start=np.r_[one.start, more], end=np.r_[one.end, more + rng.integers(25, 101, len(more))])
        )
    runs = (
        strandline.tss(study.tracks(*tracks), genome=study.genome).sites for tracks in (["plain"], ["rrna", flooded])
    )
    before, after = (set(sites.query("not 50_300 < position < 55_800")["position"]) for sites in runs)
    return {"calls elsewhere that come or go": (len(before ^ after), len(before))}


@control(
    "tss",
    PLANTED,
    "A true enrichment of 4- to 30-fold, in one to three replicates",
    data=RANGE,
    expects={"runs that stop": at_most(0), "calls that are true sites": at_least(0.85)},
    quick=2,
    full=48,
)
def enriched(folder, seed):
    study, given = study_of(folder, seed, replicates=1 + seed // 3 % 3, enrichment=[8, 4, 30][seed // 16 % 3])
    try:
        sites = strandline.tss(study.tracks("true"), reference=study.truth, **given).sites
    except InputError:
        return {"runs that stop": (1, 1), "calls that are true sites": (0, 0)}
    return {"runs that stop": (0, 1), "calls that are true sites": (sites["reference_offset"].count(), len(sites))}


BANDS = {"under 0.05": (0, 0.05), "0.05 to 0.25": (0.05, 0.25), "0.25 to 0.5": (0.25, 0.5), "over 0.5": (0.5, 1)}


@control(
    "tss",
    CONFIDENCE,
    "Calls against the truth, by their chance of being false; half of the studies have library bias",
    data=RANGE,
    expects={f"false among those of {band}": between(*ends) for band, ends in BANDS.items()},
    quick=3,
    full=32,
)
def false_chances(folder, seed):
    study, given = study_of(folder, seed, conditions=2)
    libraries = biased(study, study.libraries, seed) if seed > 16 else study.libraries
    sites = strandline.tss(study.tracks("true", libraries), reference=study.truth, **given).sites
    false = (sites["reference_offset"][sites["false_chance"].between(*ends)].isna() for ends in BANDS.values())
    return {f"false among those of {band}": (own.sum(), len(own)) for band, own in zip(BANDS, false, strict=True)}
