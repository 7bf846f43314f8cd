"""The `age-reference` analysis: fit the lines, validate them and store them; or import scAge's table."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.age.analysis import Bulk
from strandline.analyses.age.cells import columns
from strandline.analyses.age.model.comparisons import accuracy
from strandline.analyses.age.model.regression import Lines, fit_lines, p_values, samples_needed
from strandline.analyses.age.model.settings import SheetColumns, Stated
from strandline.analyses.age.model.validation import DRAWS, FOLDS, cross_validate
from strandline.analyses.age.reading import scage
from strandline.analyses.age.reading.bulk import Training, head_of, only_table, read_files, read_matrix
from strandline.analyses.age.reading.reference import About, about_imported, described
from strandline.analyses.age.reading.site_names import site_names
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, counted
from strandline.contract.notices import notify
from strandline.contract.parallel import spans
from strandline.inputs.sheet import Sheet
from strandline.results.manifest import Headline
from strandline.results.result import Result
from strandline.results.tables import Table

STRONG_R = 0.7
_WEAK_SLOPE = 0.7
_LEVELS_PER_ROW_GROUP = 500_000


def build_reference(
    bulk: Bulk,
    sheet: Sheet | None,
    stated: Stated,
    sheet_columns: SheetColumns,
    *,
    min_depth: int,
    min_share: float,
    validation_seed: int | None,
) -> Result:
    """Without a `validation_seed`, the reference is not validated."""
    head = head_of(bulk)
    if head is not None and scage.is_reference_table(head):
        return _imported(scage.read_reference_table(only_table(bulk)), stated)
    if head is not None:
        training = read_matrix(bulk, head, sheet, sheet_columns, stated.unit)
    else:
        training = read_files(bulk, sheet, sheet_columns, stated.unit, min_depth=min_depth, min_share=min_share)
    ages, unit = training.samples.ages, training.samples.unit
    if unit is None:
        notify(
            "unit-unknown", "The ages have no unit. Set the unit option so that results can state it.", level="warning"
        )
    about = described(training.keys, stated, unit, (float(ages.min()), float(ages.max())), len(ages))
    lines = fit_lines(training.levels, ages, "Fitting lines")
    needed = samples_needed(len(ages), min_share)
    kept = _kept_sites(lines, needed, training.sites_seen)
    r, counts = lines.r[kept], lines.samples[kept]
    rows = {
        "PearsonR": r,
        "PearsonP": p_values(r, counts),
        "Coef": lines.slope[kept],
        "Intercept": lines.intercept[kept],
    }
    table = pa.table({scage.SITE: site_names(training.keys[kept], training.chromosomes), **rows, "N": counts})
    summary, tables = _headlines(table, about), [_reference_table(table), *_training_tables(training, kept)]
    methods = (
        f"Following Trapp et al. (2021), methylation was regressed on age with Strandline at each of "
        f"{counted(len(kept), 'site')} that varied and had a level in at least {needed} of {len(ages)} bulk samples "
        f"aged {ages.min():g} to {ages.max():g} {unit or ''}".strip()
        + (f"; a level needed {counted(min_depth, 'read')} where counts were given." if head is None else ".")
    )
    if validation_seed is not None and len(draws := _validated(training, about, min_share, validation_seed)):
        summary += _judged(draws, training, about)
        about_draws = "Cells simulated from held-out samples, dated by a reference fitted without them."
        tables.append(Table("validation", "Validation", about_draws, draws, columns.VALIDATION))
        methods += (
            f" In {FOLDS}-fold cross-validation, {DRAWS} cells were simulated from each held-out sample by drawing one "
            "read at a random half of its sites, and dated with the robust estimator and the default selection."
        )
    return Result.create(summary=summary, tables=tables, methods=methods, details={"reference": about.model_dump()})


def _imported(read: scage.ReferenceTable, stated: Stated) -> Result:
    about = about_imported(read.keys, stated)
    numbers = {name: read.numbers[name] for name in columns.REFERENCE if name in read.numbers}
    table = pa.table({scage.SITE: site_names(read.keys, read.chromosomes), **numbers})
    notify("imported", "This is a finished reference. It was imported as it is, and cannot be validated.")
    return Result.create(
        summary=_headlines(table, about),
        tables=[_reference_table(table)],
        methods=f"A reference of {counted(len(table), 'site')} in the format of Trapp et al. (2021) was imported.",
        details={"reference": about.model_dump()},
    )


def _kept_sites(lines: Lines, needed: int, seen: int) -> IntArray:
    kept = np.flatnonzero(lines.usable(needed))
    covered = int((lines.samples >= needed).sum())
    if not len(kept):
        raise InputError(
            f"None of the {counted(seen, 'site')} has levels that vary in at least {needed} samples of differing age.",
            code="no-sites",
            hint="Lower min-depth or min-sample-share, and check that all samples are on one genome build.",
        )
    for code, count, why in (
        ("sites-sparse", seen - covered, f"with a level in fewer than {needed} samples"),
        ("sites-constant", covered - len(kept), "whose levels, or whose samples' ages, are all equal"),
    ):
        if count:
            notify(code, f"Left out {counted(count, 'site')} {why}.", count=count)
    return kept


def _reference_table(table: pa.Table) -> Table:
    return Table(
        "reference", "Sites", "Each site's line. As TSV, this is scAge's reference table.", table, columns.REFERENCE
    )


def _headlines(table: pa.Table, about: About) -> list[Headline]:
    strong = int((np.abs(table["PearsonR"].to_numpy()) >= STRONG_R).sum())
    found = [Headline("sites", "Sites", len(table)), Headline("strong_sites", f"Sites with |r| ≥ {STRONG_R}", strong)]
    if about.samples:
        found.append(Headline("samples", "Samples", about.samples))
    if ages := about.training_ages:
        found.append(
            Headline("training_ages", "Training ages", f"{ages[0]:g} to {ages[1]:g} {about.unit or ''}".strip())
        )
    return found


def _training_tables(training: Training, kept: IntArray) -> list[Table]:
    parts = spans(len(kept), _LEVELS_PER_ROW_GROUP // len(training.samples.names) + 1)
    sites = sum((~np.isnan(training.levels[kept[part]])).sum(axis=0) for part in parts)
    total = sum(np.nansum(training.levels[kept[part]], axis=0) for part in parts)
    samples = pd.DataFrame({"sample": training.samples.names, "known_age": training.samples.ages, "sites": sites})
    samples["mean_methylation"] = total / samples.sites

    def levels() -> Iterator[pa.Table]:
        for part in parts:
            block = training.levels[kept[part]].astype(np.float32)
            ends = np.arange(len(block) + 1, dtype=np.int32) * block.shape[1]
            yield pa.table(
                {"row": np.arange(part.start, part.stop), "levels": pa.ListArray.from_arrays(ends, block.ravel())}
            )

    return [
        Table("samples", "Samples", "The bulk samples that the lines were fitted on.", samples, columns.SAMPLES),
        Table("levels", "Levels", "Each site's methylation in each sample.", levels(), columns.LEVELS, detail=True),
    ]


def _validated(training: Training, about: About, min_share: float, seed: int) -> pd.DataFrame:
    names, ages = training.samples.names, training.samples.ages
    draws = cross_validate(
        training.keys, training.levels, ages, min_share=min_share, search=about.search_range, seed=seed
    )
    if draws.empty:
        notify("not-validated", "There are too few samples or sites to validate the reference.", level="warning")
        return draws
    if undated := len(ages) * DRAWS - len(draws):
        message = f"Validation left out {counted(undated, 'simulated cell')} with too few sites for an age."
        notify("validation-incomplete", message, count=undated)
    draws.insert(1, "known_age", ages[draws["sample"]])
    return draws.assign(sample=[names[at] for at in draws["sample"]])


def _judged(draws: pd.DataFrame, training: Training, about: About) -> list[Headline]:
    score = accuracy(draws.known_age.to_numpy(), draws.age.to_numpy())
    error, slope = score["mean_absolute_error"], score["slope"]
    baseline = float((draws.known_age - float(np.median(training.samples.ages))).abs().mean())
    if error >= baseline:
        message = "In validation, this reference dated cells no better than always answering the median age."
        notify("weak-reference", message, level="warning")
    elif slope < _WEAK_SLOPE:
        message = (
            f"In validation, ages were pulled towards the middle (slope {slope:.2f}). Expect differences between "
            "groups to be understated, and intervals often to miss the known age."
        )
        notify("weak-reference", message, level="warning")
    covered = draws.known_age.between(draws.lower, draws.upper).mean()
    return [
        Headline("validation_error", f"Validation error ({about.unit_text})", error, "Mean absolute error."),
        Headline("median_age_error", "Error of guessing the median age", baseline, "What a reference must beat."),
        Headline("validation_r", "Validation r", score["r"], "Correlation of estimated with known age."),
        Headline("validation_slope", "Validation slope", slope, "Below 1, ages are pulled towards the middle."),
        Headline("validation_coverage", "Intervals holding the known age", covered, "As a share, from 0 to 1."),
    ]
