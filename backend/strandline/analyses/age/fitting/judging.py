"""A reference's validation as tables, headline figures and a verdict."""

import numpy as np
import pandas as pd

from strandline.analyses.age.fitting import columns
from strandline.analyses.age.model.comparisons import accuracy
from strandline.analyses.age.model.validation import DEPTHS
from strandline.analyses.age.presenting import ACCURACY
from strandline.analyses.age.reading.bulk import AgedSamples
from strandline.analyses.age.reading.reference import About, calibrations
from strandline.contract.errors import counted
from strandline.contract.notices import notify
from strandline.results.manifest import Headline
from strandline.results.tables import Table

_WEAK_SLOPE = 0.7
_CANNOT_DATE = "This reference cannot date anything"


def judge(draws: pd.DataFrame, samples: AgedSamples, about: About) -> tuple[bool, list[Headline], list[Table]]:
    """Whether the reference dates, and the evidence. `draws` are those of `cross_validate`."""
    if draws.empty or not (calibration := calibrations(draws, about).get("weighted")):
        why = "There are too few animals or sites to validate it."
        notify("not-validated", f"{_CANNOT_DATE}, as far as can be shown. {why}", level="warning")
        return False, [Headline("problem", _CANNOT_DATE, why)], []
    if undated := len(samples.names) * len(DEPTHS) - len(draws):
        message = f"Validation left out {counted(undated, 'held-out cell')} with too few sites for an age."
        notify("validation-incomplete", message, count=undated)
    verdict = []
    if not calibration.dates:
        why = "In validation, it did no better than chance."
        cure = "Check that each age belongs to its sample, or add animals of other ages."
        notify("weak-reference", f"{_CANNOT_DATE}. {why} {cure}", level="warning")
        verdict.append(Headline("problem", _CANNOT_DATE, why))
    elif calibration.slope < _WEAK_SLOPE:
        message = (
            f"In validation, ages were pulled towards the middle (slope {calibration.slope:.2f}). "
            "Between groups, report the corrected difference."
        )
        notify("weak-reference", message, level="warning")

    names = np.array(samples.names, dtype=object)[draws["sample"]]
    animals = np.array(samples.animals, dtype=object)[draws["sample"]]
    draws = draws.assign(sample=names, animal=animals)[list(columns.VALIDATION)]
    scores = pd.DataFrame([_scores(depth, own) for depth, own in draws.groupby("depth", sort=False)])
    tables = [
        Table("accuracy", "Accuracy", "Held-out animals at each depth.", scores, ACCURACY | columns.ACCURACY),
        Table("validation", "Validation", "Held-out samples, dated without their fold.", draws, columns.VALIDATION),
    ]
    return calibration.dates, verdict + _headlines(scores, calibration.slope, samples), tables


def _scores(depth: object, draws: pd.DataFrame) -> dict[str, object]:
    known, bounded = draws.known_age.to_numpy(), draws.dropna(subset="lower")
    return {
        "depth": depth,
        **accuracy(known, draws.age.to_numpy()),
        "coverage": bounded.known_age.between(bounded.lower, bounded.upper).mean(),
        "mean_width": (bounded.upper - bounded.lower).mean(),
        "robust_error": accuracy(known, draws.robust_age.to_numpy())["mean_absolute_error"],
    }


def _headlines(scores: pd.DataFrame, slope: float, samples: AgedSamples) -> list[Headline]:
    whole, cell, unit = scores.iloc[0], scores.iloc[1], samples.unit
    guess = np.abs(samples.ages - np.median(samples.ages)).mean()
    error = "Mean absolute error on held-out animals"
    return [
        Headline(
            "validation_error", f"Validation error ({unit})", whole.mean_absolute_error, f"{error}, as sequenced."
        ),
        Headline("cell_error", f"Error at one read a site ({unit})", cell.mean_absolute_error, f"{error}, as cells."),
        Headline("median_age_error", "Error of guessing the median age", guess, "What a reference must beat."),
        Headline("validation_r", "Validation r", whole.r, "Correlation of estimated with known age."),
        Headline("validation_slope", "Validation slope", slope, "Below 1, ages are pulled towards the middle."),
        Headline("validation_coverage", "Intervals holding the known age", whole.coverage, "As a share, from 0 to 1."),
        Headline("validation_width", f"Mean width of those ({unit})", whole.mean_width, "From lower to upper."),
    ]
