"""Every kind of table, saved again as people and spreadsheets save it, reads as the clean one does."""

import gzip

import pytest

from tests.fuzz.tables import NUMBER, TABLES, joined, workbook
from tests.support import written


def each(rows, change):
    return [[change(field) for field in row] for row in rows]


def with_commas(field):
    return field.replace(".", ",") if NUMBER.fullmatch(field) else field


def retitled(table, change):
    header, *rows = table.rows
    return [[name if at in table.names else change(name) for at, name in enumerate(header)], *rows]


ANY_TABLE = {
    "commas": lambda rows: joined(rows, ","),
    "semicolons and decimal commas": lambda rows: joined(each(rows, with_commas), ";"),
    "quoted decimal commas": lambda rows: joined(each(rows, lambda field: f'"{with_commas(field)}"'), ","),
    "Windows": lambda rows: "\ufeff" + joined(rows, ",", "\r\n"),
    "joined from Windows": lambda rows: "\ufeff" + joined(rows[:2]) + "\ufeff" + joined(rows[2:]),
    "old Mac": lambda rows: joined(rows, "\t", "\r"),
    "compressed": lambda rows: gzip.compress(joined(rows).encode()),
    "padded": lambda rows: joined(each(rows, lambda field: f" {field}\xa0"), ","),
    "title": lambda rows: "Spring study, second batch\n\n" + joined(rows),
    "title in a cell": lambda rows: joined([["Spring study", *[""] * (len(rows[0]) - 1)], *rows], ","),
    "comments": lambda rows: "# Exported by hand\n" + joined(rows) + "# The end\n",
    "empty rows": lambda rows: joined(rows, ";", "\n" + ";" * (len(rows[0]) - 1) + "\n\n"),
    "empty columns": lambda rows: joined([[*row, "", ""] for row in rows], ","),
    "workbook": workbook,
    "workbook with a margin": lambda rows: workbook(rows, top=3, left=2),
    "workbook with notes first": lambda rows: workbook(rows, notes=True),
}
WITH_HEADER = {
    "capitals": lambda table: retitled(table, str.upper),
    "words": lambda table: retitled(table, lambda name: name.replace("_", " ").title() + " "),
    "first column last": lambda table: [[*row[1:], row[0]] for row in table.rows],
    "remarks": lambda table: [[*table.rows[0], "Remarks"], *([*row, "as before"] for row in table.rows[1:])],
    "header again": lambda table: [*table.rows[:3], table.rows[0], *table.rows[3:]],
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, kind):
    table = TABLES[kind]
    variants = {name: save(table.rows) for name, save in ANY_TABLE.items()}
    if not table.fixed_order:
        variants |= {name: joined(change(table)) for name, change in WITH_HEADER.items()}

    def read(content):
        try:
            return table.read(written(tmp_path, content, "table.txt"))
        except ValueError as error:
            return error

    clean = table.read(written(tmp_path, joined(table.rows), "table.txt"))
    assert {name: found for name, content in variants.items() if (found := read(content)) != clean} == {}
