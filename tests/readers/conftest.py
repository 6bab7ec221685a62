import datetime

import pandas as pd
import pytest
import xlsxwriter

from truegauge.readers.dam import read_dam
from truegauge.readers.options import ReadOptions


@pytest.fixture
def write(tmp_path):
    def written(content, file="file.csv"):
        path = tmp_path / file
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return written


@pytest.fixture
def read(write):
    """Read this content, or this path, as a dam file unless another reader is given."""

    def table(content, reader=read_dam, *, file="file.csv", **options):
        return reader(write(content, file) if isinstance(content, str | bytes) else content, ReadOptions(**options))

    return table


@pytest.fixture
def rows(read):
    """As `read`, giving the first three columns (four for positions) as plain values."""

    def listed(*arguments, **options):
        frame = read(*arguments, **options).rows
        frame = frame.iloc[:, : 4 if "lat" in frame else 3].astype(object)
        plain = frame.map(lambda cell: str(cell).removesuffix(" 00:00:00") if isinstance(cell, pd.Timestamp) else cell)
        return [tuple(None if pd.isna(cell) else cell for cell in row) for row in plain.itertuples(index=False)]

    return listed


@pytest.fixture
def workbook(tmp_path):
    def written(sheets, *, merges=(), hidden=(), file="book.xlsx"):
        with xlsxwriter.Workbook(tmp_path / file, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
            for name, cells in sheets.items():
                sheet = book.add_worksheet(name)
                for area in merges:
                    sheet.merge_range(area, "")
                for number, row in enumerate(cells):
                    for column, cell in enumerate(row):
                        if cell == "#REF!":
                            sheet.write_formula(number, column, "=#REF!", None, "#REF!")
                        elif isinstance(cell, datetime.time):
                            sheet.write_datetime(number, column, cell, book.add_format({"num_format": "hh:mm"}))
                        elif cell is not None:
                            sheet.write(number, column, cell)
                if name in hidden:
                    sheet.hide()
        return tmp_path / file

    return written
