"""Helpers that tests in several folders use."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from strandline.analyses.haplotypes.inputs import CohortFiles, CohortOptions, Genotypes
from strandline.contract.inputs import Source

ROOT = Path(__file__).parents[1]
CASES = ROOT / "tests" / "cases"
_REAL_DATA = Path(os.environ.get("STRANDLINE_TEST_DATA") or ROOT.parent / "shared" / "data")


def unavailable(reason):
    """Skip on a developer's machine; fail in CI, where everything should be present."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def package(name):
    """One that has no wheel for some Pythons."""
    return importlib.import_module(name) if importlib.util.find_spec(name) else unavailable(f"{name} is not installed")


def real_data(*parts):
    """A path in the collection of public data sets, which is kept outside the repository."""
    if not _REAL_DATA.is_dir():
        unavailable("the public data sets are absent: set STRANDLINE_TEST_DATA to their folder")
    return _REAL_DATA.joinpath(*parts)


def fault_data(*parts):
    """A path among the hard inputs that are real or large, which are kept beside the public data sets."""
    return real_data().parent.joinpath("faults", *parts)


def program(name):
    return shutil.which(name) or unavailable(f"{name} is not installed")


@pytest.fixture
def small_disk(tmp_path):
    """A folder with 100 MB of space."""
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run([program("mount"), "-t", "tmpfs", "-o", "size=100m", "tmpfs", disk], check=False).returncode:
        unavailable("a small disk cannot be mounted here; that needs root")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def written(folder, content, name="table.tsv"):
    """A file with this text or these bytes, as a reader takes it."""
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Source(name, path)


def read_typings(files, **options):
    """Everybody's typings together."""
    return cohort_of(Genotypes(tuple(files)), pool=True, **options).typings()


def cohort_of(genotypes, samples=None, nmdp_codes=None, hla_tables=None, traits=None, **options):
    from strandline.analyses.haplotypes.reading.cohort import read_cohort

    files = CohortFiles(genotypes, samples, nmdp_codes, hla_tables)
    return read_cohort(files, CohortOptions(**options), traits=traits)


def strandline_command(*words, **options):
    """Run the command line in a fresh process."""
    command = [sys.executable, "-m", "strandline", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def in_small_batches(monkeypatch, size):
    """BAM records come so many bytes at a time, which is fewer than a compressed block holds."""
    monkeypatch.setattr("strandline.formats.alignments.bgzf.is_bgzf", lambda _: False)
    monkeypatch.setattr("strandline.formats.alignments.bgzf.PIECE_BYTES", size)


def codes(result):
    """The codes of a result's or a preview's notices."""
    return {notice.code for notice in result.notices}
