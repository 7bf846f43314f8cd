"""The `age-reference` analysis: fit every site, validate the fit and store it; or import scAge's table."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.age.fitting import columns
from strandline.analyses.age.fitting.judging import judge
from strandline.analyses.age.inputs import Bulk, ColumnOptions, FitOptions, ReferenceOptions
from strandline.analyses.age.model.clock import fit_clock
from strandline.analyses.age.model.regression import Lines, fit_lines, p_values, samples_needed
from strandline.analyses.age.model.validation import FOLDS, Study, best_scale, cross_validate
from strandline.analyses.age.presenting import SCALE_WORDS
from strandline.analyses.age.reading.bulk import Training, file_samples, head_of, only_table, read_files, read_matrix
from strandline.analyses.age.reading.reference import CLOCK_COLUMNS, About, about_imported, described
from strandline.analyses.age.reading.reference_tables import SITE, LineTable, holds_lines, read_lines_table
from strandline.analyses.age.reading.site_names import site_names
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, counted
from strandline.contract.notices import notify
from strandline.contract.parallel import spans
from strandline.contract.progress import report_progress
from strandline.inputs.sheet import Sheet
from strandline.results.manifest import Headline
from strandline.results.result import Result
from strandline.results.tables import Table

STRONG_R = 0.7
_LEVELS_PER_ROW_GROUP = 500_000


def run(
    bulk: Bulk, sheet: Sheet | None, stated: ReferenceOptions, options: FitOptions, sheet_columns: ColumnOptions
) -> Result:
    if (head := head_of(bulk)) is None:
        training = read_files(bulk, file_samples(bulk.files, sheet, sheet_columns, stated.unit), options)
    elif holds_lines(head):
        return _imported(read_lines_table(only_table(bulk), head), stated, options)
    else:
        training = read_matrix(bulk, head, sheet, sheet_columns, stated.unit)
    samples, ages = training.samples, training.samples.ages
    span = float(ages.min()), float(ages.max())
    about = described(training.bulk.keys, stated, samples.unit, span)
    about.samples, about.genome_build, about.tissue = len(ages), options.genome_build, options.tissue
    lines, needed = (
        fit_lines(training.bulk.levels, ages, "Fitting lines"),
        samples_needed(len(ages), options.min_sample_share),
    )
    kept = _kept_sites(lines, needed, training.sites_seen)

    animals = pd.factorize(pd.Series(samples.animals))[0]
    study = Study(training.bulk, ages, animals, options.min_sample_share, about.search_range)
    report_progress("Fitting the clock")
    about.age_scale = options.age_scale or (best_scale(study, span).name if options.validation else "linear")
    table = _sites(training, lines, kept, about)
    summary, tables = _headlines(table, about), [_reference_table(table), *_training_tables(training, kept)]
    summary.append(Headline("age_scale", "Age scale", about.age_scale, "On which methylation changes steadily."))
    if options.validation:
        dates, verdict, evidence = judge(cross_validate(study, about.scale, options.seed), samples, about)
        about.cannot_date = not dates
        summary, tables = summary + verdict if dates else verdict + summary, tables + evidence
    methods = _methods(about, options, len(kept), needed, from_files=head is None)
    return Result.create(summary=summary, tables=tables, methods=methods, details={"reference": about.model_dump()})


def _sites(training: Training, lines: Lines, kept: IntArray, about: About) -> pa.Table:
    r, counts = lines.r[kept], lines.samples[kept]
    of_lines = {"PearsonR": r, "PearsonP": p_values(r, counts), "Coef": lines.slope[kept]}
    of_lines["Intercept"] = lines.intercept[kept]
    *single, patterns = fit_clock(training.bulk, kept, about.scale.time(training.samples.ages) - about.scale.middle)
    of_clock = {
        name: values.astype(np.float32) for name, values in zip(CLOCK_COLUMNS, [*single, *patterns.T], strict=True)
    }
    return pa.table(
        {SITE: site_names(training.bulk.keys[kept], training.chromosomes), **of_lines, "N": counts, **of_clock}
    )


def _methods(about: About, options: FitOptions, sites: int, needed: int, *, from_files: bool) -> str:
    depth = f"; a level needed {counted(options.min_depth, 'read')} where counts were given" if from_files else ""
    text = (
        f"With Strandline, methylation was regressed on {SCALE_WORDS[about.age_scale]} by weighted least squares at "
        f"each of {counted(sites, 'site')} that varied and had a level in at least {needed} of {about.samples} bulk "
        f"samples aged {about.span(about.scale.training_ages)}{depth}. Slopes were shrunk by empirical Bayes, pooling "
        "CpGs within 150 bp. Plain lines were fitted too, following Trapp et al. (2021)."
    )
    if not options.validation:
        return text
    chosen = "" if options.age_scale else ", which also chose among linear, square-root and logarithmic age"
    return text + (
        f" The fit was repeated in {FOLDS}-fold cross-validation by animal{chosen}. Held-out samples were dated as "
        "sequenced, and as cells with one read drawn at all or at some of their sites."
    )


def _imported(read: LineTable, stated: ReferenceOptions, options: FitOptions) -> Result:
    about = about_imported(read.keys, stated)
    about.genome_build, about.tissue = options.genome_build, options.tissue
    numbers = {name: read.numbers[name] for name in columns.REFERENCE if name in read.numbers}
    table = pa.table({SITE: site_names(read.keys, read.chromosomes), **numbers})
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
        "reference", "Sites", "Each site's change with age. As TSV, this works in scAge.", table, columns.REFERENCE
    )


def _headlines(table: pa.Table, about: About) -> list[Headline]:
    strong = int((np.abs(table["PearsonR"].to_numpy()) >= STRONG_R).sum())
    found = [Headline("sites", "Sites", len(table)), Headline("strong_sites", f"Sites with |r| ≥ {STRONG_R}", strong)]
    if about.samples:
        found.append(Headline("samples", "Samples", about.samples))
    if about.training_ages:
        found.append(Headline("training_ages", "Training ages", about.span(about.training_ages)))
    return found


def _training_tables(training: Training, kept: IntArray) -> list[Table]:
    parts = spans(len(kept), _LEVELS_PER_ROW_GROUP // len(training.samples.names) + 1)
    sites = sum((~np.isnan(training.bulk.levels[kept[part]])).sum(axis=0) for part in parts)
    total = sum(np.nansum(training.bulk.levels[kept[part]], axis=0) for part in parts)
    samples = pd.DataFrame({"sample": training.samples.names, "known_age": training.samples.ages, "sites": sites})
    samples["mean_methylation"] = total / samples.sites

    def levels() -> Iterator[pa.Table]:
        for part in parts:
            block = training.bulk.levels[kept[part]].astype(np.float32)
            ends = np.arange(len(block) + 1, dtype=np.int32) * block.shape[1]
            yield pa.table(
                {"row": np.arange(part.start, part.stop), "levels": pa.ListArray.from_arrays(ends, block.ravel())}
            )

    return [
        Table("samples", "Samples", "The bulk samples that the lines were fitted on.", samples, columns.SAMPLES),
        Table("levels", "Levels", "Each site's methylation in each sample.", levels(), columns.LEVELS, detail=True),
    ]
