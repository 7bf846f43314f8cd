"""The input types of the start-site analyses."""

from typing import TYPE_CHECKING

from strandline.contract.errors import InputError
from strandline.contract.inputs import Input, Source

if TYPE_CHECKING:
    import pandas as pd

    from strandline.analyses.tss.model.trained import Scorer
    from strandline.analyses.tss.reading.site_lists import ListedSites

SCORER_FILE = "scorer.json"
STUDY_FILE = "simulated_study.zip"
_LARGEST_SCORER = 20_000_000


class Tracks(Input):
    description = (
        "Strand-specific coverage at single-base resolution: a forward and a reverse track for each library. "
        "Names such as heat_TEX_rep1_fwd.wig and heat_noTEX_rep1_rev.wig say what each one is."
    )
    formats = ("wiggle", "bedGraph", "bigWig", "Artemis .grp")
    many = True


class Design(Input):
    description = (
        "What each track is, where its name does not say: the columns file, condition, library (enriched or "
        "control), replicate and strand (forward or reverse)."
    )
    formats = ("CSV or TSV", "Excel workbook")
    loadable = ("DataFrame",)

    @property
    def sheet(self) -> "Source | pd.DataFrame":
        return self.file if self.files else self.loaded


class SiteList(Input):
    description = "Start sites, each with its replicon, position and strand."
    formats = ("TSSpredator MasterTable", "GFF", "BED", "CSV or TSV", "Excel workbook")
    results_of = ("tss", "tss-classify")
    loadable = ("DataFrame",)

    def read(self) -> "ListedSites":
        from strandline.analyses.tss.reading.site_lists import read_sites
        from strandline.analyses.tss.sites.selection import select

        if self.result is not None:
            return select(self.result, None).as_list()
        return read_sites(self.file if self.files else self.loaded)


class TrainedScorer(Input):
    description = "A scorer that the trained caller learned in an earlier run, to use in place of a reference list."
    formats = (SCORER_FILE,)
    results_of = ("tss",)

    def read(self) -> "Scorer":
        from strandline.analyses.tss.model.trained import FEATURES, Scorer

        try:
            with (self.result.file(SCORER_FILE) if self.result else self.file.path).open("rb") as stream:
                scorer = Scorer.model_validate_json(stream.read(_LARGEST_SCORER))
            if scorer.features == FEATURES:
                return scorer
        except ValueError:
            pass
        raise InputError(
            "This is not a scorer that Strandline trained.",
            code="not-a-scorer",
            source=self.file.name if self.files else None,
            field="scorer",
            hint=f"Give the result of a run with the trained method, or its export {SCORER_FILE}.",
        )
