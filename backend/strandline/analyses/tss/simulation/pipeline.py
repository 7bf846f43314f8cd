"""The `tss-simulation` analysis: every caller on one simulated study with known sites."""

import tempfile
from collections.abc import Callable
from functools import partial
from importlib import import_module
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, get_args
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd

from strandline.analyses.tss.inputs import STUDY_FILE, SiteList
from strandline.analyses.tss.model import random_genome, three_step
from strandline.analyses.tss.model.abundant import without_abundant
from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.model.callers import THRESHOLDS, Callers
from strandline.analyses.tss.model.comparison import ReferenceSites, agreement_table, threshold_grid
from strandline.analyses.tss.model.merging import Pooled
from strandline.analyses.tss.model.simulated_reads import SimulationPlan, simulate_study
from strandline.analyses.tss.model.study import StartSiteStudy
from strandline.analyses.tss.reading.lists import axis_around, on_known_replicons
from strandline.analyses.tss.reading.organism import read_genome
from strandline.analyses.tss.reading.replicon_names import RepliconNames
from strandline.analyses.tss.simulate import write_sites, write_tracks
from strandline.analyses.tss.sites.selection import listed_sites, places_of
from strandline.analyses.tss.sites.tables import CURVE_COLUMNS
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, counted
from strandline.contract.notices import notify
from strandline.contract.parallel import side_by_side
from strandline.contract.progress import report_progress
from strandline.formats.fasta import write_fasta
from strandline.inputs.genome import Genome
from strandline.results.manifest import Headline
from strandline.results.result import Result
from strandline.results.tables import Table

_MOST_BASES = 10_000_000
_MOST_READS = 200_000_000
_COLUMNS: dict[str, str | tuple[str, str]] = {
    **CURVE_COLUMNS,
    "method": "The caller, as the parameter of that name takes it.",
    "setting": "The preset; for three-step, the detector and the placement.",
    "exact_f1": ("Exact F1", "F1 when only the very base counts as a match."),
}


class Entrant(NamedTuple):
    method: str
    setting: str
    pooled: Pooled
    threshold: float = 0.0


def ground_truth(
    genome: Genome | None, sites: SiteList | None, plan: SimulationPlan
) -> tuple[Axis, dict[str, bytes], IntArray]:
    """Promoters are planted unless both the genome and its sites are real."""
    rng, sequences = np.random.default_rng(plan.seed), read_genome(genome)
    lengths = {name: len(bases) for name, bases in sequences.items()}
    if sites:
        listed = listed_sites(sites)
        known = lengths or [name or "chromosome" for name in listed.sites["replicon"].unique()]
        places = on_known_replicons(listed, RepliconNames(known, "the genome", {}), lengths).sites
        axis = axis_around([places.assign(position=places["position"] + 1000)], lengths, listed.source)
        at = np.sort(places_of(axis, places))
    else:
        lengths = lengths or {"chromosome": plan.length}
        axis = Axis(list(lengths), np.array(list(lengths.values())))
        at = random_genome.random_genes(rng, axis)[1]
    _check_size(int(axis.lengths.sum()), len(at), plan)
    if not (genome and sites):
        sequences = random_genome.with_promoters(rng, axis, sequences or random_genome.random_sequences(rng, axis), at)
    return axis, sequences, at


def _check_size(bases: int, sites: int, plan: SimulationPlan) -> None:
    reads = bases / 1e6 * plan.depth
    every = reads * plan.conditions * plan.replicates * (1 + plan.controls)
    if bases > _MOST_BASES or every > _MOST_READS:
        raise InputError(
            f"This would simulate {every / 1e6:,.0f} million reads on {bases / 1e6:.3g} Mb. The limits are "
            f"{_MOST_READS / 1e6:g} million reads and {_MOST_BASES / 1e6:g} Mb.",
            code="simulation-too-large",
            hint="A shorter genome at the same depth ranks the callers alike.",
        )
    if not sites or reads < 30:
        hint = "Use a longer genome or a greater depth."
        raise InputError("There would be next to nothing to find.", code="simulation-too-small", hint=hint)


def _entrants(callers: Callers, truth: ReferenceSites, seed: int) -> list[Entrant]:
    def trained() -> list[Entrant]:
        try:
            return [Entrant("trained", "balanced", callers.train(truth, seed)[0])]
        except InputError as error:
            notify("not-trained", f"The trained caller was left out. {error.message}")
            return []

    def predators() -> list[Entrant]:
        return [Entrant("tsspredator", preset, callers.predator(preset)) for preset in THRESHOLDS]

    def three_steps(detector: three_step.Detector) -> list[Entrant]:
        placements = list(get_args(three_step.Placement))
        called = zip(placements, callers.three_step(detector, placements, seed), strict=True)
        return [Entrant("three-step", f"{detector}, {placement}", pooled) for placement, pooled in called]

    # The step test goes first and alone, since every other caller reads the evidence that it gathers.
    step = callers.step()
    jobs: list[Callable[[], list[Entrant]]] = [trained, predators]
    jobs += [partial(three_steps, detector) for detector in get_args(three_step.Detector)]
    others = side_by_side(jobs)
    return [*(Entrant("step", preset, step, threshold) for preset, threshold in THRESHOLDS.items()), *chain(*others)]


def run(genome: Genome | None, sites: SiteList | None, plan: SimulationPlan, tolerance: int) -> Result:
    axis, sequences, at = ground_truth(genome, sites, plan)
    report_progress("Simulating the reads")
    # Two callers need scikit-learn, and a second thread can load it while the first draws random numbers.
    first: list[Callable[[], Any]] = [
        partial(simulate_study, axis, sequences, at, plan),
        partial(import_module, "sklearn.ensemble"),
    ]
    study = without_abundant(side_by_side(first)[0], None)
    truth = ReferenceSites(axis, at, study.expressed(at), complete=True)
    jobs: list[Callable[[], Any]] = [
        partial(_entrants, Callers(study), truth, plan.seed),
        partial(_archived, study, at),
    ]
    entrants, archive = side_by_side(jobs)
    rows, curves = [], []
    for method, setting, pooled, threshold in entrants:
        places, score = pooled.sites["at"].to_numpy(np.int64), pooled.sites["score"].to_numpy()
        found, exact = (truth.agreement(places[score >= threshold], reach) for reach in (tolerance, 0))
        rows.append(_named(agreement_table([found]), method, setting).assign(exact_f1=exact.f1))
        if setting in ("balanced", "moving-z, rises") and method != "tsspredator":
            grid = threshold_grid(score)
            curves.append(
                _named(agreement_table(truth.agreements(places, score, grid, tolerance)), method, setting).assign(
                    threshold=grid
                )
            )
    table = pd.concat(rows, ignore_index=True)
    return Result.create(
        summary=_summary(table, truth),
        tables=[
            Table("callers", "Callers", "Each caller's agreement with the true sites.", table, _COLUMNS),
            Table("curves", "Curves", "Agreement at each threshold.", pd.concat(curves), _COLUMNS, detail=True),
        ],
        methods=_methods(study, truth, plan, tolerance),
        files={STUDY_FILE: partial(Path.write_bytes, data=archive)},
    )


def _named(table: pd.DataFrame, method: str, setting: str) -> pd.DataFrame:
    return pd.concat([pd.DataFrame({"method": method, "setting": setting}, index=table.index), table], axis=1)


def _summary(table: pd.DataFrame, truth: ReferenceSites) -> list[Headline]:
    f1 = table.set_index(["method", "setting"])["f1"]
    return [
        Headline("true_sites", "True sites", len(truth.at)),
        Headline("expressed", "Expressed", truth.expressed.sum(), "True sites with two reads that start together."),
        Headline("step_f1", "Step test F1", f1["step"]["balanced"], "With its default preset."),
        Headline("tsspredator_f1", "TSSpredator rules F1", f1["tsspredator"].max(), "With the best of five presets."),
        Headline("three_step_f1", "Three-step F1", f1["three-step"].max(), "With the best of twelve settings."),
    ]


def _methods(study: StartSiteStudy, truth: ReferenceSites, plan: SimulationPlan, tolerance: int) -> str:
    return (
        f"Strandline simulated dRNA-seq reads from {counted(len(truth.at), 'start site')} on "
        f"{study.axis.lengths.sum():,} nt, in {counted(plan.conditions, 'condition')} with "
        f"{counted(plan.replicates, 'enriched library', 'enriched libraries')} each, "
        f"{'with' if plan.controls else 'without'} controls ({plan.depth:,} reads per Mb and library, noise "
        f"{plan.noise:g}, enrichment {plan.enrichment:g}, seed {plan.seed}). Each caller's sites were matched one to "
        f"one with the true sites within {tolerance} nt. Recall counts expressed sites. The trained "
        "caller learned from the true sites, and scored each 10 kb region with a model that had not seen it."
    )


def _archived(study: StartSiteStudy, sites: IntArray) -> bytes:
    packed = BytesIO()
    with tempfile.TemporaryDirectory() as scratch, ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        folder = Path(scratch)
        write_fasta(folder / "genome.fa", study.sequences)
        write_sites(folder / "true_sites.tsv", study.axis, sites)
        for file in (folder / "genome.fa", folder / "true_sites.tsv", *write_tracks(study, folder / "tracks")):
            archive.write(file, file.relative_to(folder))
    return packed.getvalue()
