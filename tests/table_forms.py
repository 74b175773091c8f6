"""Every form in which posonly reads a table, each as a function from a frame to a file's bytes."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
from datetime import datetime
from functools import partial

import pandas as pd
import polars as pl
import pyarrow as pa
import xlwt


def as_text(frame, encoding="utf-8", **options):
    return frame.to_csv(index=False, **options).encode(encoding)


def as_written_by(write, frame, **options):
    buffer = io.BytesIO()
    write(frame, buffer, **options)
    return buffer.getvalue()


def packed(pack, frame):
    return pack(as_text(frame))


def as_zip(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table", content)
    return buffer.getvalue()


def as_r_writes(frame):
    options = {"sep": " ", "quoting": csv.QUOTE_NONNUMERIC, "index_label": False, "na_rep": "NA"}
    return frame.to_csv(**options).encode()


def as_json_lines(frame):
    options = {"date_format": "iso", "double_precision": 15, "force_ascii": False}
    return frame.to_json(orient="records", lines=True, **options).encode()


def as_stata(frame, version):
    texts = {name: column.fillna("") for name, column in frame.items() if column.dtype.kind == "O"}
    return as_written_by(
        pd.DataFrame.to_stata, frame.assign(**texts), write_index=False, version=version
    )


def as_xls(frame):
    book = xlwt.Workbook()
    sheet = book.add_sheet("table")
    date_style = xlwt.easyxf(num_format_str="yyyy-mm-dd hh:mm")
    for line, values in enumerate([frame.columns, *frame.astype(object).to_numpy()]):
        for place, value in enumerate(values):
            if pd.notna(value):
                style = date_style if isinstance(value, datetime) else xlwt.Style.default_style
                sheet.write(line, place, value, style)
    return as_written_by(xlwt.Workbook.save, book)


as_xlsx = partial(as_written_by, pd.DataFrame.to_excel, index=False, engine="openpyxl")

FORMS = {
    "commas": as_text,
    "tabs": partial(as_text, sep="\t", na_rep="N/A"),
    "bars": partial(as_text, sep="|", quoting=csv.QUOTE_ALL),
    "semicolons": partial(as_text, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M"),
    "R": as_r_writes,
    "Windows": partial(as_text, encoding="cp1252", lineterminator="\r\n"),
    **{
        encoding: partial(as_text, encoding=encoding)
        for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
    },
    "gzip": partial(packed, gzip.compress),
    "bzip2": partial(packed, bz2.compress),
    "xz": partial(packed, lzma.compress),
    "zstd": partial(packed, partial(pa.compress, codec="zstd", asbytes=True)),
    "zip": partial(packed, as_zip),
    "xlsx": as_xlsx,
    "xlsx in a zip": lambda frame: as_zip(as_xlsx(frame)),
    "xls": as_xls,
    "ods": partial(as_written_by, pd.DataFrame.to_excel, index=False, engine="odf"),
    "parquet": partial(as_written_by, pd.DataFrame.to_parquet),
    "Feather": partial(as_written_by, pd.DataFrame.to_feather),
    "Feather of polars": lambda frame: as_written_by(pl.DataFrame.write_ipc, pl.DataFrame(frame)),
    "JSON Lines": as_json_lines,
    "Stata 10": partial(as_stata, version=114),
    "Stata 14": partial(as_stata, version=118),
}
