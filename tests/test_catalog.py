"""What every analysis promises, checked on its example."""

import json
import re
import shlex
import subprocess
import sys

import pandas as pd
import pytest

import strandline
from docs.generate import parameter_table
from strandline import catalog
from strandline.running.run import preview
from tests.examples import EVERY_ANALYSIS, example_of, result_of, step_after, untimed
from tests.figure_checks import identifiers, unnamed_axes
from tests.support import ROOT, strandline_command


@pytest.fixture(scope="module", params=EVERY_ANALYSIS)
def analysis(request):
    return catalog.find(request.param)


@pytest.fixture(scope="module")
def example(analysis):
    return example_of(analysis.name)


@pytest.fixture(scope="module")
def result(analysis):
    return result_of(analysis.name)


@pytest.fixture(scope="module")
def command_run(analysis, result, tmp_path_factory):
    """The command that `strandline example` prints, run after Python has compiled what it needs."""
    folder = tmp_path_factory.mktemp("command")
    printed = strandline_command("example", analysis.name, "--out", folder).stdout
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NUMBA_DEBUG_CACHE", "1")
        finished = strandline_command(*shlex.split(printed)[1:], "--threads", 3)
    assert finished.returncode == 0, finished.stderr
    return finished, folder / "result"


def test_command_line_on_three_threads_equals_python_on_one(result, command_run):
    saved = strandline.open_result(command_run[1])
    assert list(saved.tables) == list(result.tables)
    for name in result.tables:
        pd.testing.assert_frame_equal(untimed(saved.table(name)), untimed(result.table(name)), check_exact=True)
    assert saved.notices == result.notices


def test_a_second_run_compiles_nothing(command_run):
    assert "data saved" not in command_run[0].stdout


def test_command_line_writes_readable_files(result, command_run):
    folder = command_run[1]
    for name, entry in result.tables.items():
        assert (folder / f"{name}.tsv").exists() != entry.detail or f"{name}.tsv" in result.exports
        if not entry.detail:
            table = pd.read_csv(folder / f"{name}.tsv", sep="\t", skip_blank_lines=False)
            assert table.shape == (entry.rows, len(entry.columns))
    assert all((folder / name).exists() for name, export in result.exports.items() if export.ordinary)
    assert result.manifest.title in (folder / "report.html").read_text()


def test_every_figure_builds(result):
    assert result.figures
    for name, declared in result.figures.items():
        drawn = json.loads(result.figure(name).to_json())
        assert drawn["data"], f"the example leaves {name} empty"
        assert declared.description
        assert not unnamed_axes(drawn), name
        assert not identifiers([drawn, {"text": [declared.title, declared.description]}]), name
        for control in declared.controls:
            assert not control.required
            for choice in control.choices:
                result.figure(name, **{control.name: choice})


def test_every_export_is_written(result, tmp_path):
    for name in result.exports:
        assert result.export(name, tmp_path / name).stat().st_size


def test_preview_describes_the_example(analysis, example):
    seen = preview(analysis, example.inputs, example.parameters)
    assert bool(seen.summary or seen.tables) == bool(analysis.inputs)
    assert {*seen.choices, *seen.proposals} <= {parameter.name for parameter in analysis.parameters}


def test_result_explains_itself(analysis, result):
    assert not identifiers([headline.label for headline in result.manifest.headlines], shown=True)
    assert analysis.question.endswith("?")
    assert all(parameter.description for parameter in analysis.parameters)
    assert result.manifest.citations
    assert result.manifest.methods
    assert all(column.description for table in result.tables.values() for column in table.columns)


def test_further_steps_need_only_this_result(analysis):
    for step in analysis.then:
        assert step_after(analysis.name, step).tables


def test_docs_page_has_the_declared_parameters(analysis):
    page = (ROOT / "docs" / "analyses" / f"{analysis.name}.md").read_text()
    (table,) = re.findall(r"<!-- parameters -->\n(.*?)<!-- /parameters -->", page, re.DOTALL)
    assert table == parameter_table(analysis), "run: python -m docs.generate"


def test_help_loads_no_science():
    script = "import sys, strandline.cli.main as m; m.build_parser(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pandas", "numba", "pyarrow", "plotly", "fastapi", "sqlalchemy"} & set(loaded.split())
