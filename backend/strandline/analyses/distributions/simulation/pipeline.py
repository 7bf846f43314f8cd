"""The `modality-simulation` analysis: every method on the published simulated data sets."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from strandline.analyses.distributions.model import bayes, comparison_methods, dip
from strandline.analyses.distributions.model.labels import BIMODAL, FAMILIES, MODALITIES, UNDETERMINED, UNIMODAL
from strandline.analyses.distributions.model.published_sets import (
    MAYBE_BIMODALS,
    MAYBE_EVERYTHING,
    PERFECT_MODALITIES,
    SimulatedSet,
)
from strandline.analyses.distributions.model.ragged import Distributions
from strandline.analyses.distributions.model.waypoints import histograms, jensen_shannon_divergence, waypoints
from strandline.analyses.distributions.survey.columns import Descriptions
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.parallel import map_stream
from strandline.contract.progress import report_progress
from strandline.results.manifest import Headline
from strandline.results.result import Result
from strandline.results.tables import Table

_USUAL_INDEX_CUTOFF = 1.1
_RECOVERED = 0.95
_LABELS = list(MODALITIES[:UNDETERMINED])
_TWO_LABELS = ("dip", "bimodality-index")

_COLUMNS: Descriptions = {
    "dataset": ("Data set", "The simulated data set."),
    "method": "The way of calling modalities. bayes is the plain Bayes label; anchor-1.1.1 is that preset.",
    "truth": "The modality before noise.",
    "noise": ("Noise (%)", "The percentage of cells replaced by uniform draws."),
    "features": "Simulated features.",
    "recovery": "The share that kept the true label. For dip and the index, unimodal is right unless it is bimodal.",
    **{label: f"Features labelled {label}." for label in _LABELS},
    "ones": ("Ones (%)", "The percentage of cells at 1 before noise; the others are at 0."),
    "called_bimodal": "The share labelled bimodal.",
    "most_noise": ("Most noise (%)", "The most noise up to which 95% are recovered; empty if even none is too much."),
    "x": ("Excluded share (x)", "The share of cells with Psi below 0.1."),
    "y": ("Included share (y)", "The share of cells with Psi of 0.9 or more."),
    "partner": "The row, from 0, of the feature that it is compared with.",
    "magnitude": "The length of the voyage to that feature.",
    "js_distance": ("Jensen-Shannon distance", "Between the two ten-bin histograms."),
}


def run(repeats: int, seed: int | None) -> Result:
    perfect, splits = (_label_counts(simulated, repeats, seed) for simulated in (PERFECT_MODALITIES, MAYBE_BIMODALS))
    perfect["truth"], splits["truth"] = np.array(FAMILIES)[perfect["feature"]], "bimodal"
    recovery = _recovery(pd.concat([perfect, splits]))
    tolerance = _tolerance(recovery[recovery["dataset"] == PERFECT_MODALITIES.name])
    totals = recovery.groupby(["dataset", "method"], sort=False)[["features", *_LABELS]].sum().reset_index()
    ratios = splits[["method", "noise"]].assign(
        ones=splits["feature"] + 1, called_bimodal=splits["bimodal"] / splits[_LABELS].sum(axis=1)
    )
    distances = _distances(max(1, repeats // 10), seed)
    tables = [
        ("recovery", "Recovery", "How each method labels features of each true modality at each noise.", recovery),
        ("tolerance", "Tolerance", "The noise that each method bears in Perfect Modalities.", tolerance),
        ("counts", "Counts", "The labels over all levels of noise.", totals),
        ("ratios", "Ratios", "Bimodal calls in Maybe Bimodals, by the ratio of ones to zeros.", ratios),
        ("distances", "Distances", "Maybe Everything, each feature against one drawn at random.", distances),
    ]
    return Result.create(
        summary=_headlines(tolerance, totals, distances),
        tables=[Table(*table, _COLUMNS) for table in tables],
        methods=_methods(repeats, seed),
    )


def _methods(repeats: int, seed: int | None) -> str:
    return (
        "The Perfect Modalities, Maybe Bimodals and Maybe Everything data sets of Song et al. (2017) were simulated "
        f"with {'the authors’ seeds' if seed is None else f'seed {seed}'}: 100 cells, of which 0 to 100% were "
        f"replaced by uniform draws, {repeats} times at each step of 5% ({max(1, repeats // 10)} for Maybe "
        "Everything). Features were labelled by Bayes factors, by binning, by the bimodality index above 1.1 (Wang "
        "et al. 2009), by the dip test at p < 0.05 (Hartigan and Hartigan 1985) and by MARVEL's rule (Wen et al. 2023)."
    )


def _every_label(psi: FloatArray) -> Iterator[tuple[str, IntArray]]:
    distributions = Distributions.of(psi)
    for name, rule in bayes.PRESETS.items():
        labels = bayes.bayes_labels(bayes.log2_bayes_factors(distributions, rule), rule)
        yield "bayes" if name == "default" else name, labels
    yield "binning", comparison_methods.binning_labels(distributions)
    yield "marvel", comparison_methods.marvel_labels(distributions)[0]
    yield "dip", dip.dip_labels(dip.dip_p_values(dip.dips(distributions), distributions.sizes))
    index = comparison_methods.bimodality_index(distributions)
    yield "bimodality-index", np.where(index > _USUAL_INDEX_CUTOFF, BIMODAL, UNIMODAL)


def _label_counts(simulated: SimulatedSet, repeats: int, seed: int | None) -> pd.DataFrame:
    """A row for each method, level of noise and base feature, with a count for each label."""
    features = len(simulated.base)

    def count(level: tuple[int, FloatArray]) -> list[pd.DataFrame]:
        noise, psi = level
        frames = []
        for method, labels in _every_label(psi):
            counts = (labels.reshape(-1, features, 1) == np.arange(len(_LABELS))).sum(axis=0)
            keys = {"dataset": simulated.name, "method": method, "noise": noise, "feature": np.arange(features)}
            frames.append(pd.DataFrame(keys | dict(zip(_LABELS, counts.T, strict=True))))
        return frames

    counted = []
    for frames in map_stream(count, simulated.noisy(repeats, seed)):
        report_progress(f"Labelling {simulated.name}", frames[0]["noise"].iloc[0], simulated.most_noise)
        counted.append(frames)
    by_method: list[pd.DataFrame] = [frame for frames in zip(*counted, strict=True) for frame in frames]
    return pd.concat(by_method, ignore_index=True)


def _recovery(counts: pd.DataFrame) -> pd.DataFrame:
    table = counts.groupby(["dataset", "method", "truth", "noise"], sort=False)[_LABELS].sum().reset_index()
    right = table["truth"].where(~table["method"].isin(_TWO_LABELS) | (table["truth"] == "bimodal"), "unimodal")
    labelled = table[_LABELS].to_numpy()
    table.insert(4, "features", labelled.sum(axis=1))
    table.insert(
        5, "recovery", labelled[np.arange(len(table)), [_LABELS.index(label) for label in right]] / table["features"]
    )
    return table


def _tolerance(recovery: pd.DataFrame) -> pd.DataFrame:
    keys = [recovery["method"], recovery["truth"]]
    so_far = recovery["recovery"].groupby(keys, sort=False).cummin() >= _RECOVERED
    most = recovery["noise"].where(so_far).groupby(keys, sort=False).max().astype("Int64")
    return most.rename("most_noise").reset_index()


def _distances(repeats: int, seed: int | None) -> pd.DataFrame:
    levels = [(noise, histograms(Distributions.of(psi))) for noise, psi in MAYBE_EVERYTHING.noisy(repeats, seed)]
    counts = np.concatenate([level for _, level in levels])
    x, y = waypoints(counts)
    partner = np.random.RandomState(seed or 0).permutation(len(counts))
    return pd.DataFrame(
        {
            "noise": np.concatenate([np.full(len(level), noise) for noise, level in levels]),
            "x": x,
            "y": y,
            "partner": partner,
            "magnitude": np.hypot(x[partner] - x, y[partner] - y),
            "js_distance": np.sqrt(jensen_shannon_divergence(counts, counts[partner])),
        }
    )


def _headlines(tolerance: pd.DataFrame, totals: pd.DataFrame, distances: pd.DataFrame) -> list[Headline]:
    plain = tolerance[tolerance["method"] == "bayes"]
    about = "The most noise up to which the Bayes label recovers 95% of features."
    correlation = np.corrcoef(distances["magnitude"], distances["js_distance"])[0, 1]
    return [
        Headline("features", "Features", totals.loc[totals["method"] == "bayes", "features"].sum() + len(distances)),
        *(
            Headline(f"noise_{truth}", f"Noise that {truth} bears (%)", int(most), about)
            for truth, most in zip(plain["truth"], plain["most_noise"], strict=True)
        ),
        Headline("correlation", "Magnitude against distance (r)", correlation, "Pearson's, in Maybe Everything."),
    ]
