"""Read a reference manager's file, RIS or PubMed's MEDLINE, as a table with a row for each record.

Each tag is a column. A cell has a line for each time that its tag occurs, and a line that only
continues a value starts with a space. So `write_ris` can give every value back as it came.

rispy is not used, since it drops a last record without ER, a second abstract and a value's line
breaks, and reads no MEDLINE.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from posonly._utils.errors import InputError, plural
from posonly.files.table import RawTable, TableFile, check_limit

# The columns that have a name, with the tags that may hold them. The first is the one written.
NAMED_TAGS = {
    "title": ("TI", "T1"),
    "abstract": ("AB", "N2"),
    "keywords": ("KW",),
    "authors": ("AU", "A1"),
    "year": ("PY", "Y1"),
    "doi": ("DO",),
    "notes": ("N1",),
}
TYPE = "TY"
END = "ER"
TAG = r"[A-Z][A-Z0-9]{1,3}"  # the standard has two characters, but PMID and DOI occur
DECISION = "included"
DECISION_NOTES = {1: "ASReview_relevant", 0: "ASReview_irrelevant", None: "ASReview_not_seen"}
DASH = "[-\N{EN DASH}]"  # after a tag; a word processor or a web page may have changed it
_CONTINUED = "\n "
_DECISIONS_BY_NOTE = {note: decision for decision, note in DECISION_NOTES.items()}

# These say what a paper is about. The others would tell which database a file came from.
_FEATURES = ("title", "abstract", "keywords")
_WITH_DECISIONS = ("N1", "KW")  # Zotero's tags are exported as keywords
_DECISION_NOTE = "|".join(DECISION_NOTES.values())
_DECISION_IN_TEXT = re.compile(rf"<p>({_DECISION_NOTE})</p>|\b({_DECISION_NOTE})\b[.;,]? *")

_BYTES_SEARCHED = 20_000  # for the first record, which a database may put below its name
_RIS_START = re.compile(rf'(?:[^"]|"[^"\n]*")*?^[ \t]*TY\s+{DASH}\s*\w+\s*$', re.MULTILINE)
_RIS_LINE = re.compile(rf"(?P<indent>\s*)(?P<tag>{TAG})(?P<gap>\s+){DASH}(?P<value>.*)", re.DOTALL)
_RIS_LAYOUT = (0, 2)  # spaces before a tag, and after it

_MEDLINE_START = re.compile(r"\s*(?:PMID|OWN )- ")
_MEDLINE_LINE = re.compile(rf"(?P<tag>[A-Z]{{2,4}})\s*(?<=^.{{4}}){DASH}(?P<value>.*)", re.DOTALL)
_RIS_TAGS_FOR_MEDLINE = {
    **{"TI": "TI", "AB": "AB", "OAB": "N2", "MH": "KW", "OT": "KW", "FAU": "AU", "GN": "N1"},
    **{"JT": "JF", "TA": "JA", "VI": "VL", "IP": "IS", "PG": "SP", "IS": "SN", "DP": "DA"},
    **{"AD": "AD", "LA": "LA", "PT": "M3", "BTI": "T2", "PMID": "pmid"},
}
_OTHER_MEDLINE_TAGS = "medline"  # the column for all that RIS has no tag for

_UNREAD_FORMATS = {
    "BibTeX": r"(?:\s|%.*\n)*@[A-Za-z]+ ?\{[^\s,]*,",
    "in EndNote's tagged format": r"\s*%0 [A-Z]",
    "in Web of Science's tagged format": r"FN .*\s+VR 1",
}


@dataclass
class References(RawTable):
    n_not_seen: int = 0  # records marked so; in the cells, they are like those without a mark


class _Record(NamedTuple):
    line: int  # on which it starts
    values: dict[str, list[str]]  # by RIS tag


def references_reader(file: TableFile) -> Callable[[TableFile], RawTable] | None:
    """Return the one for this text, or None if it holds no references."""
    start = re.sub(r"\r\n?", "\n", file.start(_BYTES_SEARCHED))
    if _MEDLINE_START.match(start):
        return _read_medline
    if _RIS_START.match(start):
        return _read_ris
    for name, pattern in _UNREAD_FORMATS.items():
        if re.match(pattern, start):
            raise InputError(f"{file.path} is {name}; export the references as RIS.")
    return None


def _read_ris(file: TableFile) -> RawTable:
    return _table(file, list(_ris_records(file)), "RIS")


def _read_medline(file: TableFile) -> RawTable:
    records = [_Record(line, _in_ris_tags(values)) for line, values in _medline_records(file)]
    return _table(file, records, "MEDLINE")


def _numbered_lines(file: TableFile) -> Iterator[tuple[int, str]]:
    """Where files were joined, one may begin with a byte-order mark, or on another's last line."""
    for number, line in enumerate(file.lines(), 1):
        line = line.replace("\ufeff", "")
        if line.startswith(END) and (joined := re.match(rf"{END} +- *(?={TYPE} +-)", line)):
            yield number, joined[0]
            line = line[joined.end() :]
        yield number, line


def _ris_records(file: TableFile) -> Iterator[_Record]:
    record: _Record | None = None
    layout = _RIS_LAYOUT
    values: list[str] = []  # those of the latest tag
    n_between = 0
    for number, line in _numbered_lines(file):
        field = _RIS_LINE.match(line)
        if field and record is None and field["tag"] == TYPE:
            layout = _layout_of(field)
        if not (field and _is_tag(field, layout)):
            if record:
                values[-1] += _CONTINUED + line.strip()
            elif line.strip():
                n_between += 1
            continue
        tag = field["tag"]
        if record and (tag == END or (tag == TYPE and TYPE in record.values)):
            yield record
            record = None
        if tag != END:
            record = record or _Record(number, defaultdict(list))
            values = record.values[tag]
            values.append(field["value"].strip())
    if n_between:
        file.notes.append(f"{plural(n_between, 'line')} outside the records left out")
    if record:
        file.warnings.append(
            f"The last record of {file.path}, from line {record.line}, has no {END} line. It is "
            "read, but check that the file is whole."
        )
        yield record


def _layout_of(field: re.Match[str]) -> tuple[int, int]:
    return len(field["indent"]), len(field["gap"])


def _is_tag(field: re.Match[str], layout: tuple[int, int]) -> bool:
    """A line of an abstract may begin with "UK - ", so a tag must be spaced as the first is."""
    is_bare_end = field["tag"] == END and not field["indent"] and not field["value"].strip()
    return is_bare_end or _layout_of(field) in (layout, _RIS_LAYOUT)


def _medline_records(file: TableFile) -> Iterator[_Record]:
    """A record starts with PMID, or with OWN in other databases. Long values are wrapped."""
    record = _Record(0, defaultdict(list))
    tag = ""
    for number, line in _numbered_lines(file):
        field = _MEDLINE_LINE.match(line)
        if field is None:
            if line.strip():
                record.values[tag][-1] += f" {line.strip()}"
            continue
        if field["tag"] == "PMID" or (field["tag"] == "OWN" and tag != "PMID"):
            if record.values:
                yield record
            record = _Record(number, defaultdict(list))
        tag = field["tag"]
        if tag == "TI" and tag in record.values:
            raise InputError(
                f"Line {number} of {file.path} gives its record a second title; check that each "
                "record starts with its PMID."
            )
        record.values[tag].append(field["value"].strip())
    yield record


def _in_ris_tags(medline: dict[str, list[str]]) -> dict[str, list[str]]:
    """The two formats give the same tags other meanings: IS is an ISSN here, and an issue there."""
    tags = _RIS_TAGS_FOR_MEDLINE | ({} if "FAU" in medline else {"AU": "AU"})
    tags |= {} if "TI" in medline else {"BTI": "TI"}  # a whole book
    ris = defaultdict(list, {TYPE: ["JOUR"]})
    if "BTI" in medline:
        ris[TYPE] = ["CHAP" if "TI" in medline else "BOOK"]
    for tag, values in medline.items():
        if tag in tags:
            ris[tags[tag]] += values
        else:
            ris[_OTHER_MEDLINE_TAGS] += [f"{tag}: {value}" for value in values]
    ris["PY"] = re.findall(r"\d{4}", " ".join(medline.get("DP", [])))[:1]
    addresses = [*medline.get("LID", []), *medline.get("AID", [])]
    ris["DO"] = [text.removesuffix(" [doi]") for text in addresses if text.endswith(" [doi]")][:1]
    return ris


def _table(file: TableFile, records: list[_Record], format_name: str) -> References:
    """The named columns are always there, so that any two such files have the same features."""
    marks = [_take_decision(file, record) for record in records]
    decisions = [_DECISIONS_BY_NOTE.get(mark) for mark in marks]
    rows = [_cells(record) for record in records]
    others = sorted({name for row in rows for name in row} - {TYPE, *NAMED_TAGS})
    check_limit(file.path, len(others), "columns")
    lines = [record.line for record in records]
    cells = pd.DataFrame(rows, lines, [*NAMED_TAGS, TYPE, *others]).astype("string[pyarrow]")
    cells = cells.fillna("")
    cells.insert(len(NAMED_TAGS), DECISION, pd.array(decisions, dtype="Int64"))
    return References(
        file.path,
        cells,
        notes=[f"{format_name} records", *file.notes],
        warnings=file.warnings,
        not_features=[name for name in cells.columns if name not in _FEATURES],
        holds_references=True,
        n_not_seen=marks.count(DECISION_NOTES[None]),
    )


def _take_decision(file: TableFile, record: _Record) -> str:
    """Return its note, if any. That leaves the record, where it would give the label away."""
    found: set[str] = set()
    for tag in _WITH_DECISIONS:
        texts = record.values.get(tag, [])
        found |= {"".join(groups) for text in texts for groups in _DECISION_IN_TEXT.findall(text)}
        texts[:] = [_DECISION_IN_TEXT.sub("", text) for text in texts]
    decided = found - {DECISION_NOTES[None]}  # a person may add a note and leave the old one
    if len(decided) > 1:
        raise InputError(
            f"The record on line {record.line} of {file.path} is marked both relevant and "
            "irrelevant; delete one of these notes."
        )
    return next(iter(decided or found), "")


def _cells(record: _Record) -> dict[str, str]:
    """A record may have both tags of a column. The second then keeps a column of its own."""
    cells = {}
    for tag, values in record.values.items():
        if text := "\n".join(filter(None, map(str.strip, values))):
            cells[tag] = text
    for name, tags in NAMED_TAGS.items():
        if tag := next((tag for tag in tags if tag in cells), ""):
            cells[name] = cells.pop(tag)
    return cells
