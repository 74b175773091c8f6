"""Tables compile and fit the page, from our template or a workspace's."""

import re
import shutil
import subprocess
from dataclasses import replace

import pytest

from posonly._utils.errors import InputError
from posonly.study.report.latex import check_template, template_names
from posonly.study.report.table import Table, TableEntry, nest, parts_of
from posonly.study.report.tables import write_tables
from posonly.study.report.view import Layout, MethodView, TableLayout, TableStyle

AWKWARD = "[1] _%&#${}~^\\<>| -- é \N{GREEK SMALL LETTER LAMDA}\N{GREEK CAPITAL LETTER OMEGA}"
METHODS = {
    f"m{number}": MethodView(f"A Rather Wordy Method, Number {number}", f"Group {number // 5}")
    for number in range(13)
} | {"awkward": MethodView(AWKWARD), "own": MethodView("Ours", latex_label=r"\textsc{Ours}$_1$")}
CELL = {"source": "x", "scheme": "case-control", "n_labelled": 1000, "n_unlabelled": 5000}


@pytest.fixture(scope="module")
def results(make_results):
    cells = [CELL | {"prior": prior} for prior in (0.1, 0.5)]
    layout = Layout(TableLayout(columns=["method"], spread="interval"))
    return make_results(cells, METHODS, replicates=3, positives=9999, layout=layout)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
@pytest.mark.parametrize("font_size", ["scriptsize", "normalsize"])
def test_fifteen_methods_fit_the_page(results, tmp_path, font_size):
    write_tables(replace(results, style=TableStyle(font_size=font_size)), tmp_path)
    document = tmp_path / "tables.tex"
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", document.name]
    log = subprocess.check_output(command, cwd=tmp_path, text=True, errors="replace")
    assert not re.search("Overfull|too large|multiply|Missing character|posonly Warning", log)

    latex = (tmp_path / "tables/x-f1.tex").read_text()
    assert latex.count(r"\begin{table}") > 1
    assert len(re.findall(r"\d\d\.\d\d \{\[\}", latex)) == 2 * len(METHODS)


def test_labels_stay_text_unless_they_are_latex(results, tmp_path):
    write_tables(results, tmp_path)
    costs = (tmp_path / "tables/costs.tex").read_text()
    escaped = r"{[}1] \_\%\&\#\$\{\}\textasciitilde{}\textasciicircum{}\textbackslash{}$<$$>$$|$"
    assert escaped + r" -{}- \'{e} $\lambda$$\Omega$ &" in costs
    assert r"{\textsc{Ours}$_1$} &" in costs
    assert results.view.method_label("own") == "Ours"


def test_a_long_table_is_split_and_each_part_names_its_block():
    rows = [[TableEntry("", ditto="block"), TableEntry(str(number))] for number in range(100)]
    rows[0][0] = TableEntry("block")
    parts = parts_of(Table("t", "tab:t", "Long.", ["A", "B"], rows), "scriptsize")
    assert [row[1] for part in parts for row in part.rows] == [row[1] for row in rows]
    assert [part.rows[0][0].text for part in parts] == ["block", "block"]
    assert [part.label for part in parts] == ["tab:t", "tab:t:part2"]


def test_a_wide_table_is_split_and_each_part_has_its_headings():
    numbers = [TableEntry(f"{number}.00", spread="[10.00, 20.00]") for number in range(10, 18)]
    spans, header = nest([["A"], *([group, name] for group in "GH" for name in "wxyz")])
    table = Table("t", "tab:t", "Wide.", header, [[TableEntry("a"), *numbers]], 1, spans)
    parts = parts_of(table, "scriptsize")
    assert [entry for part in parts for entry in part.rows[0][1:]] == numbers
    assert [part.header for part in parts] == [list("Awxyz")] * 2
    assert [part.span_rows for part in parts] == [[[("", 1, 1), (name, 2, 4)]] for name in "GH"]


@pytest.mark.parametrize("text", ["some words " * 20, "x" * 200, f"a[{'name=1,' * 30}]"])
def test_long_text_takes_several_lines_and_loses_nothing(text):
    table = Table("t", "tab:t", "Text.", ["A", "B"], [[TableEntry(text), TableEntry("1")]])
    (part,) = parts_of(table, "scriptsize")
    lines = [piece for piece in part.rows[0][0].text.pieces if isinstance(piece, str)]
    assert max(map(len, lines)) <= 40
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")


# After each table: the width that its float has, and the size of its type.
MEASURED = (
    '<% extends "posonly/table.tex" %><% block below %>'
    r"\typeout{AT \the\linewidth\space\csname f@size\endcsname}"
    "\n<% endblock %>"
)


def compiled(folder, options, names, settings=""):
    """Return the log of a paper that inputs the files, and each table's width and size of type."""
    inputs = "".join(rf"\input{{{name}}}" for name in names)
    preamble = rf"\documentclass[{options}]{{article}}\usepackage{{booktabs}}{settings}"
    (folder / "paper.tex").write_text(rf"{preamble}\begin{{document}}{inputs}\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    log = subprocess.check_output(command, cwd=folder, text=True, errors="replace")
    return log, [(float(a), float(b)) for a, b in re.findall(r"AT ([\d.]+)pt ([\d.]+)", log)]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
@pytest.mark.parametrize("font_size", ["scriptsize", "normalsize"])
def test_in_two_columns_only_a_wide_table_spans_both(results, tmp_path, font_size):
    view = replace(results.view, narrowing_note=f"Narrowed run: methods a[{'NAME=1,' * 20}].")
    style = TableStyle(font_size=font_size)
    write_tables(
        replace(results, view=view, style=style, templates={"table.tex": MEASURED}), tmp_path
    )
    log, (*wide, narrow) = compiled(tmp_path, "twocolumn", ["tables/x-f1", "tables/datasets"])
    assert not re.search("Overfull|too large|posonly Warning", log)
    assert {width for width, _ in wide} == {469}
    assert narrow[0] == (229.5 if font_size == "scriptsize" else 469)
    assert min(size for _, size in wide) >= 7


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_in_too_narrow_a_text_it_warns_and_shrinks_if_it_can(results, tmp_path):
    small = replace(results, style=TableStyle(2, "footnotesize"), templates={"table.tex": MEASURED})
    write_tables(small, tmp_path)
    for graphicx in (r"\usepackage{graphicx}", ""):
        log, tables = compiled(
            tmp_path, "onecolumn", ["tables/x-f1"], rf"{graphicx}\textwidth=250pt"
        )
        assert ("Overfull" in log) == (not graphicx)
        assert "tab:study:x-f1 is too wide for type of 7 points" in log.replace("\n", "")
        assert min(tables) == (250, 7)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_a_long_table_fits_the_height_of_the_text(make_results, tmp_path):
    cells = [CELL | {"prior": number / 100} for number in range(1, 49)]
    results = make_results(cells, ["a", "b"], replicates=2)
    write_tables(replace(results, style=TableStyle(2, "small")), tmp_path)
    log, _ = compiled(tmp_path, "twocolumn", ["tables/x-f1"])
    assert "too large" not in log


def test_a_template_s_caption_has_the_note_too(results, tmp_path):
    write_tables(replace(results, templates={"table.tex": "<< table.caption >>"}), tmp_path)
    text = (tmp_path / "tables/x-f1.tex").read_text()
    assert text.startswith("X: F in percent")
    assert "Scored on all held-out rows." in text


def test_a_workspace_s_template_can_extend_ours(results, tmp_path):
    own = '<% extends "posonly/table.tex" %><% block below %>Key: << table.name >>\n<% endblock %>'
    check_template("table.tex", own)
    write_tables(replace(results, templates={"table.tex": own}), tmp_path)
    costs = (tmp_path / "tables/costs.tex").read_text()
    assert r"\toprule" in costs
    assert "Key: costs" in costs
    assert {"table.tex", "report.html"} <= set(template_names())


@pytest.mark.parametrize(("name", "text"), [("table.tex", "<% if %>"), ("report.html", "{% if %}")])
def test_a_syntax_error_is_refused_with_its_line(name, text):
    with pytest.raises(InputError, match=f"templates/{name}, line 2"):
        check_template(name, f"fine\n{text}")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<< tabel.name >>", "'tabel' is undefined"),
        ("<< table.name | shout >>", "No filter named 'shout'"),
        ('<% extends "table.tex" %>', "posonly/table.tex"),
    ],
)
def test_other_mistakes_in_a_template_are_named(results, tmp_path, text, cause):
    results = replace(results, templates={"table.tex": f"\n{text}"})
    with pytest.raises(InputError, match=f"templates/table.tex, line 2: .*{cause}"):
        write_tables(results, tmp_path)
