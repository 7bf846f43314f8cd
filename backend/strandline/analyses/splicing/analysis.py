"""The declaration of the splicing analysis."""

from typing import Annotated

from strandline.analyses.splicing.inputs import Counting, EventIndex, EventOptions, Junctions, PsiOptions, StudyOptions
from strandline.contract.declaration import Citation, analysis
from strandline.contract.parameters import option
from strandline.inputs.annotation import Annotation
from strandline.inputs.genome import Genome
from strandline.inputs.groups import Groups
from strandline.results.result import Result


@analysis(
    title="Splicing events and Psi",
    area="Splicing",
    version=3,
    cite=[
        Citation(
            "Song Y, Botvinnik OB, Lovci MT, Kakaradov B, Liu P, Xu JL, Yeo GW (2017). Single-cell alternative "
            "splicing analysis with Expedition reveals splicing dynamics during neuron differentiation. "
            "Molecular Cell 67:148-161.",
            "10.1016/j.molcel.2017.06.003",
        ),
        Citation(
            "Li YI, Knowles DA, Humphrey J, Barbeira AN, Dickinson SP, Im HK, Pritchard JK (2018). Annotation-free "
            "quantification of RNA splicing using LeafCutter. Nature Genetics 50:151-158.",
            "10.1038/s41588-017-0004-9",
        ),
        Citation(
            "Smyth GK (2004). Linear models and empirical Bayes methods for assessing differential expression in "
            "microarray experiments. Statistical Applications in Genetics and Molecular Biology 3:3.",
            "10.2202/1544-6115.1027",
        ),
    ],
    example="simulate:write_example",
    figures="quantify.figures:FIGURES",
    exports="quantify.exports:EXPORTS",
    preview="quantify.preview:preview",
    then=["modality", "voyages", "splicing-trends"],
    leads=True,
)
def splicing(
    junctions: Junctions,
    annotation: Annotated[
        Annotation | None, option(f"{Annotation.description} Without it, there are clusters but no events.")
    ] = None,
    genome: Annotated[
        Genome | None, option("The genome's sequence, to drop events whose splice sites have unusual bases.")
    ] = None,
    groups: Groups | None = None,
    events: Annotated[EventIndex | None, option(EventIndex.description, title="Earlier events")] = None,
    *,
    study: StudyOptions,
    psi: PsiOptions,
    finding: EventOptions,
    counting: Counting,
) -> Result:
    """Which exons are alternatively spliced, and how often does each sample include them?

    Finds skipped and mutually exclusive exons, alternative 5′ and 3′ sites, alternative first and last exons and,
    in BAM files, retained introns. Clusters of introns show the splicing that fits none of these. Gives Psi per sample,
    and tests for changes between groups, allowing for donors, pairs and batches.
    """
    from strandline.analyses.splicing.quantify import pipeline
    from strandline.analyses.splicing.quantify.sources import Inputs, Settings

    inputs = Inputs(junctions, annotation, genome, groups, events)
    return pipeline.run(inputs, Settings(study, psi, finding, counting))
