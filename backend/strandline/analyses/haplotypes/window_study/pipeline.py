"""Read the genotypes, measure the surface, and assemble the result."""

from strandline.analyses.haplotypes.inputs import CohortFiles, GenotypeOptions
from strandline.analyses.haplotypes.reading.cohort import read_cohort
from strandline.analyses.haplotypes.window_study.preview import require_loci
from strandline.analyses.haplotypes.window_study.surface import GOOD_DISTANCE, WindowStudy, measure_surface
from strandline.contract.errors import counted
from strandline.contract.notices import notify
from strandline.results.manifest import Headline
from strandline.results.result import Result
from strandline.results.tables import Table
from strandline.version import __version__

_REFERENCES = {"exact": "the exact fit", "beam": "the beam fit"}
_COLUMNS: dict[str, str | tuple[str, str]] = {
    "width": "Loci per window.",
    "overlap": "Loci that neighbouring windows share.",
    "rank_error": "After re-estimation: the sum of the places that the reference's haplotypes moved in the ranking.",
    "distance": "After re-estimation: half the sum of the absolute differences from the reference's frequencies.",
    "log_likelihood": ("Log-likelihood", "After re-estimation; natural logarithm."),
    "seconds": "Processor time for the windows, the join and re-estimation.",
    "join_rank_error": "The rank error after the join alone.",
    "join_distance": "The distance after the join alone.",
    "join_seconds": "Processor time for the windows and the join.",
    "windows": "How many windows cover the loci.",
    "recommended": "The least work among the settings that end well and whose join alone is nearly the best, if any.",
}


def run(files: CohortFiles, reading: GenotypeOptions, *, max_width: int, repeats: int, seed: int) -> Result:
    cohort = read_cohort(files, reading)
    loci = len(cohort.calls.loci)
    require_loci(loci, list(cohort.calls.available))
    study = measure_surface(cohort.typings(), max_width=max_width, repeats=repeats, seed=seed)
    _caution(study, loci, max_width)
    width, overlap = next(
        iter(study.surface.loc[study.surface.recommended, ["width", "overlap"]].to_numpy().tolist()), (None, None)
    )
    summary = [
        Headline(
            "recommended_width", "Recommended width", width, "For Haplotype frequencies; none if no setting is good."
        ),
        Headline("recommended_overlap", "Recommended overlap", overlap),
        Headline(
            "least_distance",
            "Least distance",
            float(study.surface.distance.min()),
            "The share of chromosomes on which the best setting and the reference differ.",
        ),
        Headline("settings", "Settings tried", len(study.surface)),
        Headline(
            "settings_without_error",
            "Settings without error",
            int((study.surface.rank_error == 0).sum()),
            "Settings that, after re-estimation, rank every haplotype as the reference does.",
        ),
        Headline("people", "People", round(study.people), "Those with something typed."),
        Headline("loci", "Loci", loci),
        Headline("reference", "Reference fit", study.reference, f"Errors are against {_REFERENCES[study.reference]}."),
        Headline("log_likelihood", "Log-likelihood", study.log_likelihood, "Of the reference."),
    ]
    methods = (
        f"{cohort.naming_sentence}Haplotype frequencies at {loci} loci of "
        f"{counted(round(study.people), 'person', 'people')} were estimated "
        f"with Strandline {__version__} (seed {seed}) from overlapping windows of every width from 2 to "
        f"{study.surface.width.max()} loci and every overlap. Each estimate was compared with "
        f"{_REFERENCES[study.reference]}, after joining the windows and again after whole-length re-estimation, by the "
        f"summed displacement in rank of its {counted(study.ranked, 'haplotype')} with at least half an expected copy, "
        "and by half the sum of absolute frequency differences."
    )
    table = Table("surface", "Settings", "The error and time of each width and overlap.", study.surface, _COLUMNS)
    return Result.create(summary=summary, tables=[table], methods=methods)


def _caution(study: WindowStudy, loci: int, max_width: int) -> None:
    if study.reference != "exact":
        notify(
            "no-exact-reference",
            "These typings allow too many haplotype pairs for an exact fit. Errors are measured against the beam "
            "fit, which uses no windows either.",
            level="warning",
        )
    if not study.surface.recommended.any():
        notify(
            "no-good-setting",
            f"No setting is good: the best gives {study.surface.distance.min():.0%} of the chromosomes another "
            f"haplotype than the reference does, and a good one at most {GOOD_DISTANCE:.0%}. These people are too "
            "few to fix haplotypes of so many loci. Use fewer loci, or trust only the common haplotypes.",
            level="warning",
        )
    if (higher := int((study.surface.log_likelihood > study.log_likelihood + 0.001).sum())) > 0:
        notify(
            "reference-not-highest",
            f"{counted(higher, 'setting')} reached a higher likelihood than the reference, whose search ended at a "
            "local maximum. Their errors come from rare haplotypes that the data hardly decide.",
            count=higher,
        )
    if max_width < loci - 1:
        notify("widths-limited", f"Windows wider than {max_width} loci were not tried.")
