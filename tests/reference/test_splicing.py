"""The splicing analysis on public data, against outrigger 1.1.1, STAR, regtools and SUPPA."""

import gzip
import re
import tarfile
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest

import strandline
from strandline.analyses.splicing.inputs import Counting
from strandline.analyses.splicing.model.cases import CASE_NAMES, case_notes, cases_of
from strandline.analyses.splicing.model.sites import Intervals
from strandline.analyses.splicing.reading.junction_alignments import count_alignments
from strandline.analyses.splicing.reading.junction_bed import read_junction_bed
from strandline.analyses.splicing.reading.motifs import genome_motifs
from strandline.contract.inputs import Source
from strandline.genome.positions import pack
from strandline.inputs.genome import Genome
from tests.analyses.splicing.helpers import junction_reads, outrigger, psi_frame, star_lines, tree_of
from tests.oracles.splicing import introns_of
from tests.support import real_data

pytestmark = pytest.mark.xdist_group("splicing-reference")

TASIC_GTF = "tasic2016/gencode.vM10.annotation.subset.gtf.gz"


def data(path):
    return real_data("splicing", path)


def as_outrigger(*inputs, **options):
    return strandline.splicing(*inputs, cases="outrigger", **options)


def count_junctions(path, **options):
    (rows,) = count_alignments(Source.of(data(path)), Counting(**options)).junctions
    return rows


def table(folder, name, **options):
    return pd.read_csv(folder / name if (folder / name).exists() else folder / f"{name}.gz", **options)


@pytest.fixture(scope="module")
def tasic():
    return as_outrigger(data("tasic2016/sj_out_tab.tar.gz"), data(TASIC_GTF), groups=data("tasic2016/groups.tsv"))


@pytest.fixture(scope="module")
def tasic_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tasic")
    with tarfile.open(data("tasic2016/sj_out_tab.tar.gz")) as archive:
        archive.extractall(folder, filter="data")
    return sorted(folder.glob("*/*SJ.out.tab"))


@pytest.fixture(scope="module", params=["commands", "download"])
def tasic_tree(request, tasic, tasic_files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tree")
    if request.param == "download":
        return tree_of(tasic, folder)
    assert outrigger("index", "-j", *tasic_files, "-g", data(TASIC_GTF), "-o", folder) == 0
    assert outrigger("psi", "-o", folder) == 0
    return folder


def assert_same_psi(tree, reference, kind):
    """Every count, Psi and case of every event and sample. Returns our summary."""
    ours, theirs = (table(f, f"psi/{kind}/summary.csv", index_col=["event_id", "sample_id"]) for f in (tree, reference))
    assert set(ours.columns) >= set(theirs.columns)
    compared = [name for name in theirs if not name.startswith("incompatible")]
    pd.testing.assert_frame_equal(
        ours[compared].sort_index(), theirs[compared].sort_index(), check_dtype=False, rtol=1e-12
    )
    wide, expected = (table(folder, f"psi/{kind}/psi.csv", index_col="sample_id") for folder in (tree, reference))
    pd.testing.assert_frame_equal(wide, expected, check_like=True, check_dtype=False, rtol=1e-12)
    return ours


def case_counts(summary):
    return summary.notes.str.extract(r"Case (\w+):")[0].value_counts().to_dict()


def test_every_count_pattern_gets_outriggers_case_and_psi():
    grid = pd.read_csv(data("case_grid.tsv"), sep="\t", dtype={"case": str, "isoform1_reads": str})
    counts = np.zeros((len(grid), 6, 1), int)
    for at, column in enumerate(("isoform1_reads", "isoform2_reads")):
        counts[:, 2 * at : 2 * at + 2, 0] = [(text.split(",") * 2)[:2] for text in grid[column]]
    two = np.column_stack([grid.splice_type == "mxe", np.ones(len(grid), bool)])
    case, measured = cases_of(counts[:, :, 0], two, 10, 10)
    assert len(grid) == 1808
    assert CASE_NAMES[case].tolist() == grid.case.tolist()
    assert measured.tolist() == grid.psi.notna().tolist()
    assert case_notes(10, 10) == pd.read_csv(data("case_notes.tsv"), sep="\t").notes.tolist()


def test_tasic_headline(tasic):
    expected = {"samples": 264, "junctions": 703, "junctions_kept": 393, "de_novo_exons": 73}
    assert {name: tasic.summary[name] for name in expected} == expected
    assert tasic.events.type.value_counts().to_dict() == {
        "SE": 45,
        "MXE": 23,
        "A5SS": 22,
        "A3SS": 27,
        "AFE": 9,
        "ALE": 11,
    }
    measured = psi_frame(tasic).notna().any(axis=1)
    assert (tasic.summary["events_quantified"], tasic.summary["events_never_measured"]) == (
        measured.sum(),
        (~measured).sum(),
    )


def test_tasic_psi_file_of_all_six_types(tasic, tmp_path):
    ours = pd.read_csv(tasic.export("psi.tsv", tmp_path / "psi.tsv"), sep="\t", index_col="event")
    added = pd.read_csv(data("tasic2016/added_types_psi.csv.gz"), index_col="event_id")
    assert tasic.events.set_index("event").type[added.index].str.lower().tolist() == added.pop("splice_type").tolist()
    expected = pd.concat([table(data("tasic2016/outrigger_default"), "psi/outrigger_psi.csv", index_col=0), added])
    pd.testing.assert_frame_equal(
        ours, expected, check_like=True, check_names=False, check_dtype=False, atol=1e-6, rtol=0
    )


def test_tasic_snap25(tasic):
    events = tasic.events.query("type == 'MXE' and gene == 'Snap25'")
    pattern = "exon:chr2:136770057-136770174:.*-136773894:.*exon:chr2:136769743-136769860:"
    (event,) = events[events.event.str.contains(pattern)].itertuples()
    assert (event.samples_measured, event.mean_psi) == (237, pytest.approx(0.292138, abs=1e-6))


@pytest.mark.parametrize(
    ("kind", "count", "total", "cases"),
    [
        (
            "se",
            5802,
            2169.174265,
            {
                "2": 3476,
                "3": 526,
                "4": 1424,
                "5": 638,
                "6": 3273,
                "7": 1972,
                "8": 345,
                "9a": 127,
                "9b": 10,
                "10a": 85,
                "10b": 4,
            },
        ),
        (
            "mxe",
            849,
            82.804993,
            {
                "1": 2730,
                "2": 586,
                "3": 197,
                "4": 741,
                "5": 963,
                "6": 555,
                "7": 13,
                "8": 237,
                "9a": 43,
                "9b": 6,
                "10a": 1,
            },
        ),
    ],
)
def test_tasic_psi_and_cases(tasic, tasic_tree, kind, count, total, cases):
    summary = assert_same_psi(tasic_tree, data("tasic2016/outrigger_default"), kind)
    assert (summary.psi.count(), summary.psi.sum()) == (count, pytest.approx(total, abs=1e-6))
    assert case_counts(summary) == cases
    everything = table(tasic_tree, "psi/outrigger_summary.csv", index_col=0)
    assert everything.index.tolist() == list(range(len(everything)))
    assert case_counts(everything[everything.splice_type == kind]) == cases


@pytest.mark.parametrize(("kind", "rows"), [("se", 119), ("mxe", 62)])
def test_tasic_event_rows_and_bed_files(tasic_tree, kind, rows):
    reference = data("tasic2016/outrigger_default")
    ours, theirs = (table(folder, f"index/{kind}/events.csv", dtype=str) for folder in (tasic_tree, reference))
    assert len(ours) == rows
    fixed = [name for name in theirs if not name.startswith("isoform")]
    assert list(ours)[: len(fixed)] == fixed
    # outrigger's intron includes one exon base at each end.
    theirs["intron_length"] = (theirs.intron_length.astype(int) - 2).astype(str)
    theirs["intron_location"] = theirs.intron_location.str.replace(
        r"(\d+)-(\d+)", lambda ends: f"{int(ends[1]) + 1}-{int(ends[2]) - 1}", regex=True
    )
    compared = fixed + [f"isoform{n}_{key}" for n in (1, 2) for key in ("gene_name", "transcript_id", "tag")]
    pd.testing.assert_frame_equal(
        *(f[compared].sort_values(["event_id", "exons"], ignore_index=True) for f in (ours, theirs))
    )
    for path in (reference / "index" / kind).glob("*.bed"):
        bed, expected = (pd.read_csv(p, sep="\t", header=None) for p in (tasic_tree / "index" / kind / path.name, path))
        if path.stem == "intron":
            expected[[1, 2]] += [1, -1]
        assert bed[3].tolist() == ours.event_id.tolist()
        assert sorted(bed.to_numpy().tolist()) == sorted(expected.to_numpy().tolist())


def test_tasic_junction_files(tasic_tree):
    reference = data("tasic2016/outrigger_default")
    for name, left_out in (("junctions/metadata.csv", ["annotated"]), ("index/exon_direction_junction.csv", [])):
        ours, theirs = (table(folder, name).drop(columns=left_out) for folder in (tasic_tree, reference))
        # outrigger also finds de novo exons between junctions without a strand, which form no event.
        theirs = theirs[~theirs.iloc[:, 0].str.endswith(":.")]
        assert set(map(tuple, ours[list(theirs)].to_numpy())) == set(map(tuple, theirs.to_numpy()))
    ours, theirs = (
        set(re.findall(r'location_id "(.*:[-+])"', (folder / "index/gtf/novel_exons.gtf").read_text()))
        for folder in (tasic_tree, reference)
    )
    assert ours == theirs


def test_tasic_with_every_option(tasic_files, tmp_path):
    files = [file for file in tasic_files if file.name.startswith("CAV_LP")]
    assert (
        outrigger("index", "-j", *files, "-g", data(TASIC_GTF), "--ignore-multimapping", "-m", 5, "-o", tmp_path) == 0
    )
    assert outrigger("psi", "-m", 5, "-e", "min", "-u", 4, "-o", tmp_path) == 0
    options = {"ignore_multimapping": True, "min_reads": 5, "method": "min", "uneven_coverage_multiplier": 4}
    result = as_outrigger(files, data(TASIC_GTF), index_min_reads=5, **options)
    for kind, events, count, total in (("se", 11, 370, 111.505870), ("mxe", 2, 43, 9.795158)):
        summary = assert_same_psi(tmp_path, data("tasic2016/outrigger_options"), kind)
        assert (summary.psi.count(), summary.psi.sum()) == (count, pytest.approx(total, abs=1e-6))
        psi = psi_frame(result)[(result.events.type == kind.upper()).to_numpy()]
        assert (len(psi), psi.count().sum(), psi.sum().sum()) == (events, count, pytest.approx(total, abs=1e-5))


def test_new_samples_against_an_earlier_run_get_the_same_psi(tasic, tasic_files, tasic_tree):
    in_tree = len(table(tasic_tree, "psi/outrigger_psi.csv"))
    for earlier, count in ((tasic, 137), (tasic_tree, in_tree), (data("tasic2016/outrigger_default/index"), 68)):
        psi = psi_frame(as_outrigger(tasic_files[:3], data(TASIC_GTF), events=earlier))
        assert len(psi) == count
        pd.testing.assert_frame_equal(psi, psi_frame(tasic).loc[psi.index, psi.columns])


def test_arabidopsis(tmp_path):
    folder = data("arabidopsis")
    result = as_outrigger(next(folder.glob("*.tab")), next(folder.glob("*.gtf.gz")), index_min_reads=1)
    tree = tree_of(result, tmp_path)
    summary = assert_same_psi(tree, folder / "outrigger", "se")
    assert (len(summary), summary.psi.count(), summary.psi.sum()) == (6, 4, pytest.approx(2.273121, abs=1e-6))
    assert [len(table(tree, f"index/{kind}/events.csv")) for kind in ("se", "mxe")] == [17, 0]


def test_abi1_bam_files(tmp_path):
    result = as_outrigger(data("abi1/bam"), data("abi1/annotation.gtf.gz"), groups=data("abi1/groups.tsv"))
    reads = junction_reads(result, tmp_path).replace({"undefined": "."})
    columns = [
        "sample_id",
        "chrom",
        "junction_start",
        "junction_stop",
        "strand",
        "unique_junction_reads",
        "multimap_junction_reads",
    ]
    expected = pd.read_csv(data("abi1/junction_counts.tsv"), sep="\t")
    assert sorted(reads[columns].to_numpy().tolist()) == sorted(expected.to_numpy().tolist())
    assert result.events.type.value_counts().to_dict() == {"SE": 6, "MXE": 2, "A3SS": 1}
    assert_same_psi(tmp_path / "outrigger_output", data("abi1/outrigger"), "se")
    assert case_counts(assert_same_psi(tmp_path / "outrigger_output", data("abi1/outrigger"), "mxe")) == {"1": 24}
    changes = result.changes[result.changes.event.str.contains("27040713-27047990:-.isoform2=.*27044584-27044670")]
    means = dict(zip(changes.group_a, changes.psi_a, strict=True)) | dict(
        zip(changes.group_b, changes.psi_b, strict=True)
    )
    assert means == pytest.approx({"Endothelial": 0.416632, "Epithelial": 0.667962, "Mesenchymal": 0.855553}, abs=1e-6)
    assert (changes.q < 0.05).all()


def listed(rows):
    columns = np.array(rows.chroms)[rows.chrom], rows.start, rows.end, rows.strand, rows.unique + rows.multi
    return sorted(zip(*(column.tolist() for column in columns), strict=True))


@pytest.mark.parametrize(("anchor", "name", "junctions", "reads"), [(8, "a", 25, 15_085), (30, "a30", 23, 15_083)])
def test_counting_records_equals_regtools(anchor, name, junctions, reads):
    ours = listed(
        count_junctions(
            "hcc1395/test_hcc1395.bam", count="records", min_anchor=anchor, min_intron=70, max_intron=500_000
        )
    )
    (theirs,) = read_junction_bed(Source.of(data(f"hcc1395/expected-{name}.out")))
    assert ours == listed(theirs)
    assert (len(ours), sum(row[-1] for row in ours)) == (junctions, reads)


def test_counting_names_equals_star():
    star = pd.read_csv(data("star_simulated/paired.SJ.out.tab"), sep="\t", header=None, index_col=[1, 2])
    found = []
    for count in ("names", "records"):
        rows = count_junctions("star_simulated/paired.unsorted.bam", count=count)
        found.append(pd.DataFrame({6: rows.unique, 7: rows.multi}, [rows.start, rows.end]))
    assert (len(star), len(found[0])) == (9, 11)
    np.testing.assert_array_equal(found[0].loc[star.index], star[[6, 7]])
    assert [counts.loc[star.index, 6].sum() for counts in found] == [2850, 3263]


def test_starsolo_pooled_by_group():
    solo, annotation = data("star_simulated/solo"), data("ep300/test_ensemble_chr22.gtf")
    result = strandline.splicing(solo / "raw", annotation, groups=solo / "groups.tsv", pool_by="group")
    assert result.events.type.tolist() == ["SE"]
    assert psi_frame(result).iloc[0].to_dict() == pytest.approx({"high": 0.921182, "low": 0.233577}, abs=1e-6)


def test_ep300_motifs_equal_regtools():
    folder = data("ep300")
    expected = pd.read_csv(folder / "expected-annotate.out", sep="\t")
    origin = pack(0, 0, expected.strand.map({"+": 1, "-": 2}).to_numpy())
    junctions = Intervals(origin + expected.start.to_numpy() + 1, origin + expected.end.to_numpy() - 1)
    motifs = genome_motifs(Genome(files=(Source.of(folder / "test_chr22.fa"),)), ["22"], junctions)[junctions.numbers]
    assert motifs.tolist() == expected.splice_site.str.replace("-", "/").tolist()
    assert (len(motifs), (motifs == "GT/AG").sum()) == (41, 39)
    result = strandline.splicing(
        folder / "test_hcc1395_junctions.bed",
        folder / "test_ensemble_chr22.gtf",
        folder / "test_chr22.fa",
        index_min_reads=1,
    )
    assert result.splice_sites.type.value_counts()[["SE", "MXE"]].tolist() == [4, 1]


def test_human_chr1_recovers_suppas_events(tmp_path):
    annotation, transcripts = data("human_chr1/ensembl_GRCh37_chr1.gtf.gz"), defaultdict(list)
    pattern = r'\texon\t(\d+)\t(\d+)\t.\t(.)\t.*?transcript_id "(\w+)'
    for start, end, strand, name in re.findall(pattern, gzip.decompress(annotation.read_bytes()).decode()):
        transcripts[strand, name].append((int(start), int(end)))
    introns = {(strand, intron) for (strand, _), exons in transcripts.items() for intron in introns_of(sorted(exons))}
    (tmp_path / "SJ.out.tab").write_text(
        "".join(star_lines({intron: 20}, "chr1", strand) for strand, intron in introns)
    )
    result = as_outrigger(tmp_path / "SJ.out.tab", annotation, max_de_novo_exon_length=0)
    assert (result.summary["junctions_kept"], result.summary["percent_annotated"]) == (32_880, 100)
    counts = {"SE": 3464, "MXE": 576, "A5SS": 1251, "A3SS": 1405, "AFE": 2423, "ALE": 920}
    assert result.events.type.value_counts().to_dict() == counts

    ours, theirs = defaultdict(set), defaultdict(set)
    for event in result.events.itertuples():
        found = re.findall(r"junction:chr1:(\d+)-(\d+)", event.event)[event.type == "SE" :]
        ours[event.type].add((event.strand, frozenset((int(a) - 1, int(b) + 1) for a, b in found)))
    kinds = {"SE": "SE", "MX": "MXE", "A5": "A5SS", "A3": "A3SS", "AF": "AFE", "AL": "ALE"}
    for line in gzip.decompress(data("human_chr1/suppa_event_ids.txt.gz").read_bytes()).decode().split():
        found = re.findall(r"(\d+)-(\d+)", line.partition(";")[2])
        theirs[kinds[line.partition(";")[2][:2]]].add((line[-1], frozenset((int(a), int(b)) for a, b in found)))
    recovered = {kind: (len(theirs[kind] & ours[kind]), len(theirs[kind])) for kind in counts}
    assert recovered == {
        "SE": (3259, 3259),
        "MXE": (389, 391),
        "A5SS": (1207, 1207),
        "A3SS": (1382, 1382),
        "AFE": (2185, 2285),
        "ALE": (595, 638),
    }


def test_another_genome_build_is_refused():
    folder = data("human_chr1")
    with pytest.raises(strandline.InputError, match=r"0 of 9,108.*wrong-genome-build"):
        strandline.splicing(folder / "GM12878_SJs_chr1.tab.gz", folder / "ensembl_GRCh37_chr1.gtf.gz")
