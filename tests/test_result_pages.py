"""What the page of every analysis's result promises, as far as it can be checked without a browser."""

import re
import string
from collections import Counter
from functools import cache

import numpy as np
import pytest

from strandline import catalog
from strandline.contract.errors import InputError
from strandline.contract.parameters import validated
from strandline.results.naming import name_column
from strandline.results.selection import Choices
from strandline.running.run import preview
from tests.codes import codes_by_folder
from tests.examples import EVERY_ANALYSIS, area_of, drawings, example_of, result_of, step_after
from tests.figure_checks import shows_its_rows, unexplained_colours, unnamed_columns
from tests.support import ROOT, codes

each_analysis = pytest.mark.parametrize("name", EVERY_ANALYSIS)
FOLDERS = list(dict.fromkeys(map(area_of, catalog.NAMES)))
_UNREADABLE = re.compile(r".{61}|[=|@]")


def links(drawn, kind):
    return [(trace, trace.meta[kind]) for trace in drawn.data if kind in (trace.meta or {})]


def controls_of(result):
    return [control for view in (*result.figures.values(), *result.exports.values()) for control in view.controls]


def picks_of(result):
    picks = {(control.pick.table, control.pick.column) for control in controls_of(result) if control.pick}
    return sorted((t, column) for t, column in picks if t in result.tables and column in result.tables[t].column_names)


@each_analysis
def test_marks_lead_to_their_own_rows(name):
    result, faults = result_of(name), []
    known = {control.name for control in controls_of(result)}
    for figure, drawn in drawings(name).items():
        rows, values = links(drawn, "table"), links(drawn, "control")
        if not (rows or values or result.figures[figure].summary):
            faults.append(f"{figure} needs link_rows or link_values, or summary=True if no mark is a row")
        faults += [f"{figure}: {trace.name!r} skips clicks" for trace, _ in rows + values if trace.hoverinfo == "skip"]
        faults += [f"{figure} sets {control}, which nothing has" for _, control in values if control not in known]
        faults += [
            f"{figure}: {trace.name!r} neither plots nor names the rows of {table} that it leads to"
            for trace, table in rows
            if not shows_its_rows(drawn, trace, result.table(table))
        ]
    assert not faults, "\n".join(faults)


def choices_to_try(name, choices):
    """Rows of each table that can be chosen, and values of each picker and each linked trace."""
    result = result_of(name)
    linked = {table for drawn in drawings(name).values() for _, table in links(drawn, "table")}
    for table, entry in result.tables.items():
        if not entry.detail or table in linked:
            yield from (choices.of_row(table, row) for row in (entry.rows // 2, entry.rows - 1))
    for control in controls_of(result):
        if control.pick and (control.pick.table, control.pick.column) in picks_of(result):
            values = result.table(control.pick.table, [control.pick.column]).iloc[:, 0].dropna()
            yield from ({control.name: str(value)} for value in values[-1:])
    for drawn in drawings(name).values():
        for trace, control in links(drawn, "control")[:1]:
            yield from ({control: str(value)} for value in np.ravel(trace.customdata)[:1] if value not in ("", None))


def values_for(view, controls):
    """The page keeps a value from a figure whose control of that name has other choices."""
    given = [(control, controls[control.name]) for control in view.controls if control.name in controls]
    return {control.name: value for control, value in given if not control.choices or value in control.choices}


@each_analysis
def test_no_choice_leaves_a_figure_in_error(name):
    """Choices follow each other, as on a page."""
    result, controls, faults = result_of(name), {}, []
    choices, tried = Choices(result), {(figure,) for figure in result.figures}
    for changes in choices_to_try(name, choices):
        controls = choices.resolved(controls, changes)
        for figure, view in result.figures.items():
            own = values_for(view, controls)
            if (figure, *own.items()) not in tried:
                tried.add((figure, *own.items()))
                try:
                    view.draw(result, own)
                except InputError as error:
                    faults.append(f"{figure} with {own}: {error}")
    assert not faults, "\n".join(faults)


@each_analysis
def test_every_colour_has_a_key(name):
    lacking = {figure: colours for figure, drawn in drawings(name).items() if (colours := unexplained_colours(drawn))}
    assert not lacking, f"use add_key, a named trace for each colour, or labelled: {lacking}"


@each_analysis
def test_numbers_have_named_columns(name):
    numbers = {figure: result_of(name).figure_numbers(figure) for figure in result_of(name).figures}
    assert not [figure for figure, frame in numbers.items() if frame.empty]
    assert not {figure: columns for figure, frame in numbers.items() if (columns := unnamed_columns(frame))}


def names_in(result, column):
    both = [column, name_column(column)]
    tables = [result.table(table, both) for table, entry in result.tables.items() if {*both} <= {*entry.column_names}]
    return {pair for table in tables for pair in table.dropna().itertuples(index=False, name=None)}


@each_analysis
def test_each_thing_has_one_readable_name(name):
    result = result_of(name)
    for table, column in picks_of(result):
        named = name_column(column) in result.tables[table].column_names
        shown = result.table(table, [name_column(column) if named else column]).iloc[:, 0].dropna().astype(str)
        assert not [*filter(_UNREADABLE.search, shown)][:1], f"{table} needs a readable {name_column(column)}"
        if named:
            listed = [entry for entry in result.tables.values() if not entry.detail and column in entry.column_names]
            assert not [entry.name for entry in listed if name_column(column) not in entry.column_names], column
            later = [step_after(name, step) for step in catalog.find(name).then]
            pairs = set().union(*(names_in(one, column) for one in (result, *later)))
            for side in zip(*pairs, strict=True):
                assert not [word for word, count in Counter(side).items() if count > 1][:3], f"{column}: not one to one"


@each_analysis
def test_a_control_that_changes_the_findings_can_become_a_run(name):
    analysis, result = catalog.find(name), result_of(name)
    parameters = {parameter.name for parameter in analysis.parameters}
    for control in controls_of(result):
        if control.trial:
            assert control.name in parameters
            assert result.details.get(control.name, result.parameters[control.name]) is not None
        elif control.name in parameters and not control.pick:
            pytest.fail(f"{control.name} is named like a parameter: declare it with trial, or rename it")


@each_analysis
def test_rows_fill_in_the_forms_that_they_lead_to(name):
    analysis, result = catalog.find(name), result_of(name)
    for link in analysis.links:
        later, row = catalog.find(link.analysis), result.arrow(link.table).slice(0, 1).to_pylist()[0]
        assert all(not spec for text in link.parameters.values() for _, _, spec, _ in string.Formatter().parse(text))
        filled = {parameter: text.format(**row) for parameter, text in link.parameters.items()}
        validated(later.parameter_model, filled, partial=True)
        shared = {slot: files for slot, files in example_of(name).inputs.items() if slot in later.inputs}
        assert preview(later, shared, filled).summary


@pytest.mark.parametrize("folder", FOLDERS, ids="area_{}".format)
def test_one_analysis_leads_each_field(folder):
    for area in {catalog.find(name).area for name in catalog.NAMES if area_of(name) == folder}:
        assert sum(analysis.leads for analysis in catalog.analyses() if analysis.area == area) == 1


@cache
def manual_words():
    return {word for page in (ROOT / "docs").rglob("*.md") for word in re.findall(r"`([\w-]+)`", page.read_text())}


@pytest.mark.parametrize("folder", [*FOLDERS, "shared"], ids="area_{}".format)
def test_every_code_is_in_the_manual(folder):
    assert codes_by_folder()[folder]
    lacking = sorted(codes_by_folder()[folder] - manual_words())
    assert not lacking, " ".join(lacking)


@each_analysis
def test_the_example_s_notices_are_in_the_manual(name):
    assert not codes(result_of(name)) - manual_words()


@each_analysis
def test_no_method_of_a_result_hides_a_table(name):
    assert not [table for table in result_of(name).tables if hasattr(type(result_of(name)), table)]
