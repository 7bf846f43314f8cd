"""Declaration of the window study."""

from typing import Annotated

from strandline.analyses.haplotypes import inputs
from strandline.analyses.haplotypes.inputs import AREA, Genotypes, Reading
from strandline.contract.declaration import Citation, analysis
from strandline.contract.parameters import Seed, option
from strandline.results.result import Result


@analysis(
    title="Haplotype window study",
    area=AREA,
    version=2,
    cite=[
        Citation("Nowotka M. Heuristics for haplotype frequency estimation with a large number of analyzed loci."),
        Citation(
            "Gusev A, Măndoiu II, Paşaniuc B (2008). Highly scalable genotype phasing by entropy minimization. "
            "IEEE/ACM Trans Comput Biol Bioinform 5(2)."
        ),
    ],
    example="example:write_example",
    figures="figures:FIGURES",
    preview="preview:preview",
)
def haplotype_windows(
    genotypes: Genotypes,
    nmdp_codes: inputs.Codes = None,
    *,
    loci: inputs.Loci = None,
    region: inputs.Region = None,
    null_loci: inputs.NullLoci = None,
    max_width: Annotated[int, option("The widest window to try.", title="Widest window", ge=2, le=64)] = 24,
    repeats: Annotated[
        int, option("Runs to average each time over. Slow settings get fewer.", ge=1, le=20, advanced=True)
    ] = 5,
    missing: inputs.Missing = None,
    resolution: inputs.Resolution = None,
    coding: inputs.Coding = "auto",
    lone_allele: inputs.LoneAllele = "auto",
    empty_cells: inputs.EmptyCells = "auto",
    copy_number_known: inputs.CopyNumberKnown = False,
    use_phase: inputs.UsePhase = False,
    founders_only: inputs.FoundersOnly = True,
    complete_cases: inputs.CompleteCases = False,
    seed: Seed = 1,
) -> Result:
    """How wide must windows of loci be, and how far must they overlap, to give the right haplotype frequencies?

    Fits 3 to 100 loci with every width and overlap, and compares each fit with one that uses no windows: right after
    the windows are joined, and after frequencies are re-estimated. Recommends a setting.
    """
    reading = Reading.of({**locals(), "pool": True})
    from strandline.analyses.haplotypes.window_study.pipeline import study_windows

    return study_windows(reading, max_width=max_width, repeats=repeats, seed=seed)
