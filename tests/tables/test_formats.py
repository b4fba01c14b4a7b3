"""Every format gives back the numbers, and users' text as typed."""

import csv
import re
from xml.etree import ElementTree

import docx
import numpy as np
import openpyxl
import pytest
from pylatexenc.latex2text import LatexNodes2Text

import pysurvstat as ps

ODD = ["<b>a</b> & 5% _x_", "$1 | $2 ≥ 3", "=SUM(A1)", "[x] #1"]
# R: summary(coxph(Surv(time, status) ~ celltype + karno, veteran))$conf.int
IN_R = [
    [2.04487038, 1.24617519, 3.35546310],
    [3.18271074, 1.79245742, 5.65126263],
    [1.38492350, 0.80522213, 2.38196768],
    [0.96942067, 0.95963362, 0.97930754],
]


@pytest.fixture
def table(veteran):
    res = ps.CoxPH.from_formula("Surv(time, status) ~ celltype + karno", veteran).fit()
    levels = {"celltype": dict(zip(veteran.celltype.cat.categories, ODD))}
    return ps.tables.regression(res, layout="side", levels=levels, labels={"karno": "K\x00"})


def from_text(table, path):
    return [re.split(r"\s{2,}", line.strip()) for line in table.to_text().splitlines()[3:9]]


def from_markdown(table, path):
    rows = [re.split(r"(?<!\\)\|", line)[1:-1] for line in table.to_markdown().splitlines()[2:8]]
    return [[re.sub(r"\\(.)", r"\1", cell) for cell in row] for row in rows]


def from_html(table, path):
    body = ElementTree.fromstring(table.to_html()).find("table/tbody")
    return [[cell.text or "" for cell in row] for row in body]


def from_latex(table, path):
    body = table.to_latex().split("\\midrule\n")[1].replace(r"\textbar{}", "|")
    rows = [line.removesuffix(r"\\").split(" & ") for line in body.splitlines()[:6]]
    return [[LatexNodes2Text().latex_to_text(cell) for cell in row] for row in rows]


def from_word(table, path):
    table.to_docx(path)
    return [[cell.text for cell in row.cells] for row in docx.Document(path).tables[0].rows][1:]


def from_excel(table, path):
    table.to_excel(path := path.with_suffix(".xlsx"))
    book = openpyxl.load_workbook(path)
    assert "f" not in {cell.data_type for sheet in book for row in sheet for cell in row}
    numbers = [row[6:9] for row in book["Numbers"].values][3:]
    np.testing.assert_allclose(numbers, IN_R, rtol=1e-7)
    return [[cell or "" for cell in row] for row in book["Table"].values][1:7]


def from_csv(table, path):
    table.to_csv(path)
    rows = list(csv.reader(path.read_text("utf-8-sig").splitlines()))[1:7]
    assert [row[0][0] == "'" for row in rows] == [False, False, False, True, False, False]
    return [[cell.removeprefix("'") for cell in row] for row in rows]


@pytest.mark.parametrize(
    "read", [from_text, from_markdown, from_html, from_latex, from_word, from_excel, from_csv]
)
def test_a_format_reads_back(table, tmp_path, read):
    rows = [[cell.strip() for cell in row if cell.strip()] for row in read(table, tmp_path / "t")]
    assert [row[0] for row in rows] == ["celltype", *ODD, "K"]
    assert [row[1] for row in rows[1:5]] == ["31/35", "45/48", "26/27", "26/27"]
    assert rows[1][2] == "Reference"
    found = [[float(x) for x in re.findall(r"[\d.]+", row[-2])] for row in rows[2:]]
    np.testing.assert_array_equal(found, np.round(IN_R, 2))
