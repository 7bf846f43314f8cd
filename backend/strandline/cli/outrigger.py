"""`strandline outrigger index|validate|psi`: outrigger 1.1.1's flags and its output folder."""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from strandline import catalog
from strandline.cli.terminal import Commands, print_result, progress_bar
from strandline.contract.errors import InputError
from strandline.contract.notices import collect_notices
from strandline.contract.parallel import available_cores, use_threads
from strandline.contract.parameters import validated
from strandline.contract.progress import listen_to_progress
from strandline.results.manifest import Headline, Manifest
from strandline.results.result import Result
from strandline.running.handles import gather, unpacked

if TYPE_CHECKING:
    from strandline.analyses.splicing.outrigger.steps import JunctionInput

OUTPUT = Path("outrigger_output")
_IGNORED = "Accepted for outrigger's sake; it changes nothing."

Inputs = Callable[[str, Any], Any]
Step = Callable[[argparse.Namespace, Inputs], list[Headline]]


def add(commands: Commands) -> None:
    about = "Run outrigger's index, validate and psi steps, with its flags and its output folder."
    steps = commands.add_parser("outrigger", help=about, description=about).add_subparsers(
        metavar="STEP", required=True
    )

    index = _step(steps, "index", _index, "Find splicing events in junction reads.")
    _add_junctions(index, "Reads that a junction needs in at least one sample.")
    index.add_argument("-g", "--gtf-filename", "--gtf", metavar="FILE", help="The annotation, as GTF or GFF3.")
    index.add_argument("-d", "--gffutils-db", metavar="FILE", help="Not needed: give the annotation itself.")
    index.add_argument(
        "-l", "--max-de-novo-exon-length", default=100, metavar="N", help="De novo exons are shorter. Default: 100."
    )
    index.add_argument(
        "--splice-types", default="all", metavar="TYPE,...", help="all (se,mxe), or any of se,mxe,a5ss,a3ss,afe,ale."
    )
    for flag in ("--force", "--resume"):
        index.add_argument(flag, action="store_true", help=_IGNORED)

    validate = _step(steps, "validate", _validate, "Keep the events whose splice sites have the usual bases.")
    validate.add_argument("-f", "--fasta", required=True, metavar="FILE", help="The genome's sequence.")
    validate.add_argument("-g", "--genome", metavar="NAME", help=_IGNORED)
    validate.add_argument(
        "-s", "--valid-splice-sites", default="GT/AG,GC/AG,AT/AC", metavar="MOTIF,...", help="Default: %(default)s."
    )

    psi = _step(steps, "psi", _psi, "Calculate Psi for the events of an index.")
    _add_junctions(psi, "Reads that a junction needs in a sample to count as enough.")
    psi.add_argument("-e", "--method", default="mean", help="mean (the default) or min of an isoform's junctions.")
    psi.add_argument("-u", "--uneven-coverage-multiplier", default=10, metavar="X", help="For case 5. Default: 10.")
    psi.add_argument("--no-summary", action="store_true", help="Leave out the summary files, which can be gigabytes.")
    for parser in (validate, psi):
        parser.add_argument("-i", "--index", type=Path, metavar="DIR", help="Default: index in the output folder.")


def _step(steps: Commands, name: str, step: Step, about: str) -> argparse.ArgumentParser:
    parser = steps.add_parser(name, help=about, description=about)
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help=f"Default: {OUTPUT}.")
    parser.add_argument("--n-jobs", type=int, default=-1, metavar="N", help="Threads. Default: -1, for all cores.")
    for flag in ("--low-memory", "--debug"):
        parser.add_argument(flag, action="store_true", help=_IGNORED)
    parser.set_defaults(handle=partial(_handle, name, step))
    return parser


def _add_junctions(parser: argparse.ArgumentParser, min_reads: str) -> None:
    files = parser.add_mutually_exclusive_group()
    for flags, about in (
        (("-j", "--sj-out-tab"), "STAR's SJ.out.tab files, or a folder or archive of them."),
        (("-b", "--bam"), "BAM or SAM files."),
        (("-c", "--junction-reads-csv"), "A table of reads. Default: junctions/reads.csv in the output folder."),
    ):
        files.add_argument(*flags, dest="junctions", nargs="+", metavar="FILE", help=about)
    parser.add_argument("-m", "--min-reads", default=10, metavar="N", help=f"{min_reads} Default: 10.")
    parser.add_argument("--ignore-multimapping", action="store_true", help="Count only uniquely mapped reads.")
    for column in ("reads", "sample_id", "junction_id"):
        flag = f"--{column.replace('_', '-')}-col"
        parser.add_argument(flag, metavar="NAME", help=f"The table's column, if it is not called {column}.")


def _handle(name: str, step: Step, parsed: argparse.Namespace) -> None:
    analysis = catalog.find("splicing")
    threads = parsed.n_jobs if parsed.n_jobs > 0 else max(1, available_cores() + 1 + min(parsed.n_jobs, -1))
    with (
        tempfile.TemporaryDirectory(prefix="strandline-inputs-") as scratch,
        progress_bar() as progress,
        listen_to_progress(progress),
        use_threads(threads),
        collect_notices() as notices,
    ):

        def inputs(slot: str, paths: Any) -> Any:
            handle = gather(analysis, {slot: paths}, partial=True)[slot]
            return unpacked(analysis.inputs[slot], handle, Path(scratch))

        headlines = step(parsed, inputs)
    empty: dict[str, Any] = {"summary": {}, "methods": "", "tables": [], "files": [], "details": {}}
    manifest = Manifest(title=f"outrigger {name}", headlines=headlines, notices=notices, **empty)
    print_result(Result(parsed.output or OUTPUT, manifest), quiet=False)


def _checked(parsed: argparse.Namespace, *names: str) -> list[Any]:
    """Flags that are also parameters of the splicing analysis have its bounds."""
    values = validated(catalog.find("splicing").parameter_model, {name: getattr(parsed, name) for name in names})
    return [values[name] for name in names]


def _junctions(parsed: argparse.Namespace, inputs: Inputs) -> "JunctionInput":
    from strandline.analyses.splicing.outrigger.steps import JunctionInput
    from strandline.analyses.splicing.reading.junction_table import ColumnNames

    files = inputs("junctions", parsed.junctions).files if parsed.junctions else ()
    columns = ColumnNames(parsed.sample_id_col, parsed.junction_id_col, parsed.reads_col)
    return JunctionInput(files, columns, multimapped=not parsed.ignore_multimapping)


def _index(parsed: argparse.Namespace, inputs: Inputs) -> list[Headline]:
    from strandline.analyses.splicing.outrigger import steps

    # outrigger keeps its database beside the annotation, under the same name with .db added.
    beside = Path((parsed.gffutils_db or "").removesuffix(".db"))
    annotation = parsed.gtf_filename or (beside.is_file() and str(beside) != parsed.gffutils_db and beside)
    if not annotation:
        raise InputError(
            "The index step needs the annotation as GTF or GFF3; it reads no gffutils database.",
            code="missing-input",
            hint="Give it with --gtf.",
        )
    min_reads, limit = _checked(parsed, "min_reads", "max_de_novo_exon_length")
    return steps.index(
        _junctions(parsed, inputs),
        inputs("annotation", annotation).file,
        parsed.output or OUTPUT,
        min_reads=min_reads,
        limit=limit,
        types=steps.splice_types(parsed.splice_types),
    )


def _validate(parsed: argparse.Namespace, inputs: Inputs) -> list[Headline]:
    from strandline.analyses.splicing.outrigger import steps

    index = parsed.index or (parsed.output or OUTPUT) / "index"
    return steps.validate(inputs("genome", parsed.fasta), index, parsed.output, splice_sites=parsed.valid_splice_sites)


def _psi(parsed: argparse.Namespace, inputs: Inputs) -> list[Headline]:
    from strandline.analyses.splicing.model.psi import PsiRules
    from strandline.analyses.splicing.outrigger import steps

    rules, output = (
        PsiRules(*_checked(parsed, "min_reads", "method", "uneven_coverage_multiplier")),
        parsed.output or OUTPUT,
    )
    index = parsed.index or output / "index"
    return steps.psi(_junctions(parsed, inputs), index, output, rules, summaries=not parsed.no_summary)
