import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pysam
import pytest

from tests.analyses.splicing.helpers import SPLICING_CASES, outrigger

# As Botvinnik's thesis prints them, with one word put before each.
THREE_COMMANDS = """
strandline outrigger index --bam *sorted.bam \\
    --gtf gencode.vM10.annotation.gtf
strandline outrigger validate --genome mm10 \\
    --fasta GRCm38.primary_assembly.genome.fa
strandline outrigger psi
"""
VALIDATE, NUMERIC = SPLICING_CASES / "validate_softmasked", SPLICING_CASES / "numeric_contig_no_mxe"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def psi():
    return pd.read_csv("outrigger_output/psi/outrigger_psi.csv", index_col="event_id")


def write_bam(name, depth):
    """Reads over the junctions of the validation case, with `depth` on each skipping one and 30 on the others."""
    junctions = pd.read_csv(VALIDATE / "a.SJ.out.tab", sep="\t", header=None)
    header = {"SQ": [{"SN": chrom, "LN": 2000} for chrom in junctions[0].unique()]}
    with pysam.AlignmentFile(name, "wb", header=header) as out:
        for chrom, start, end in junctions[[0, 1, 2]].to_numpy():
            for read in range(depth if (start, end) == (201, 800) else 30):
                line = f"r{read}\t0\t{chrom}\t{start - 20}\t255\t20M{end - start + 1}N20M\t*\t0\t0\t*\t*"
                out.write(pysam.AlignedSegment.fromstring(line, out.header))


def test_the_three_published_commands():
    shutil.copy(VALIDATE / "genes.gtf", "gencode.vM10.annotation.gtf")
    shutil.copy(VALIDATE / "genome.fa", "GRCm38.primary_assembly.genome.fa")
    write_bam("a.sorted.bam", 10)
    write_bam("b.sorted.bam", 30)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["sh", "-ec", THREE_COMMANDS], check=True, env=os.environ | {"PATH": path})

    per_type = ["event.bed", "events.csv", "exon1.bed", "exon2.bed", "exon3.bed", "intron.bed", "splice_sites.csv"]
    expected = {
        *(f"index/{kind}/{name}" for kind in ("se", "mxe") for name in [*per_type, "validated/events.csv"]),
        *(f"psi/{kind}/{name}.csv" for kind in ("se", "mxe") for name in ("psi", "summary")),
        *(f"junctions/{name}.csv" for name in ("metadata", "reads", "samples")),
        *("index/mxe/exon4.bed", "index/exon_direction_junction.csv", "index/gtf/novel_exons.gtf"),
        *("index/gtf/gencode.vM10.annotation.gtf", "psi/outrigger_psi.csv", "psi/outrigger_summary.csv"),
    }
    root = Path("outrigger_output")
    assert {path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()} == expected
    assert psi().to_dict("list") == {"a.sorted.bam": [0.75] * 3, "b.sorted.bam": [0.5] * 3}
    assert not psi().index.str.contains("broken").any()


def test_an_empty_sample_and_leading_zeros_reach_psi():
    assert outrigger("index", "-j", *NUMERIC.glob("*.tab"), "-g", NUMERIC / "genes.gtf", "--low-memory", "--force") == 0
    assert outrigger("psi", "--n-jobs", 1, "--debug") == 0
    assert Path("outrigger_output/psi/outrigger_psi.csv").read_text().splitlines()[0] == "event_id,001,002,003"
    assert psi().iloc[0].fillna(-1).tolist() == [0.5, 1, -1]


def test_new_samples_in_a_table_against_another_index():
    assert outrigger("index", "-j", NUMERIC / "001.SJ.out.tab", "-g", NUMERIC / "genes.gtf", "-o", "first") == 0
    Path("new.csv").write_text("well,j,n\nx,junction:chr4:201-800:+,12\n")
    columns = ["--sample-id-col", "well", "--junction-id-col", "j", "--reads-col", "n"]
    assert outrigger("psi", "-i", "first/index", "-c", "new.csv", *columns, "--no-summary") == 0
    assert psi().to_dict("list") == {"x": [0]}
    assert not list(Path("outrigger_output").rglob("*summary*"))


def test_indexing_again_drops_the_earlier_validation_and_keeps_the_users_files(capsys):
    assert outrigger("index", "-j", VALIDATE / "a.SJ.out.tab", "-g", VALIDATE / "genes.gtf") == 0
    assert outrigger("validate", "-f", VALIDATE / "genome.fa", "-s", "GT/AG") == 0
    assert outrigger("psi") == 0
    assert len(psi()) == 2
    (mine := Path("outrigger_output/index/se/notes.txt")).write_text("mine")
    assert outrigger("index", "--resume", "-g", VALIDATE / "genes.gtf", "--splice-types", "all,a5ss") == 0
    assert "stale-psi" in capsys.readouterr().err
    assert outrigger("psi") == 0
    assert len(psi()) == 4
    assert mine.exists()
    assert Path("outrigger_output/psi/a5ss/psi.csv").exists()


@pytest.mark.parametrize("failing", ["pathlib.Path.replace", "shutil.copyfile"])
def test_a_full_disk_names_the_output_folder(capsys, monkeypatch, failing):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(failing, full)
    assert outrigger("index", "-j", NUMERIC, "-g", NUMERIC / "genes.gtf", "-o", "mine") != 0
    assert "no space left in mine." in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (["psi"], "no-index"),
        (["index", "-g", NUMERIC / "genes.gtf"], "missing-input"),
        (["index", "-j", NUMERIC, "-d", "genes.db"], "missing-input"),
        (["index", "-j", NUMERIC, "-g", NUMERIC / "genes.gtf", "-m", "0"], "bad-parameter"),
        (["index", "-j", NUMERIC, "-g", NUMERIC / "genes.gtf", "--splice-types", "ri"], "bad-parameter"),
        (["index", "-j", NUMERIC, "-g", VALIDATE / "genes.gtf"], "chromosome-mismatch"),
    ],
)
def test_a_fault_exits_with_2_and_writes_nothing(capsys, words, code):
    assert outrigger(*words) == 2
    assert f"[{code}]" in capsys.readouterr().err
    assert not Path("outrigger_output").exists()
