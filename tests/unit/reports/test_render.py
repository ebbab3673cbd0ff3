"""Cells that a spreadsheet or JSON has no place for, and the range of a total."""

import io
from datetime import date

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from shelfcast.settings import ReportSettings
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import Column, Report, Section, Table, Weeks
from shelfcast_reports.render.frames import columns_of
from shelfcast_reports.render.workbook import render_workbook

ROWS = pd.DataFrame(
    {
        "early": np.array(["1899-01-01", "2024-01-05"], "datetime64[s]"),
        "late": np.array(["9999-12-31", "NaT"], "datetime64[s]"),
        "cover": [np.inf, 2],
    }
)


def test_a_workbook_keeps_far_dates_and_leaves_infinity_empty():
    columns = (Column("early", "Early", "date"), Column("late", "Late", "date"), Column("cover", "Cover", "decimal"))
    table = Table("Odd", ROWS, columns)
    report = Report(date.today(), (Section("Overview", "", tables=(table,)),), (), pd.DataFrame({"name": []}), ())
    book = CalamineWorkbook.from_filelike(io.BytesIO(render_workbook(report, {table: ROWS}, Formats(ReportSettings()))))
    assert book.get_sheet_by_name("Odd", load_merged_cells=False).to_python()[1:] == [
        ["1899-01-01", date(9999, 12, 31), ""],
        ["2024-01-05", "", 2],
    ]


def test_the_page_keeps_far_dates():
    assert columns_of(ROWS)["late"][0] == (date(9999, 12, 31) - date(1970, 1, 1)).days * 86_400_000


def test_the_range_of_a_total_adds_the_series_own_errors_to_the_shared_one():
    # Ranges of 3 and 4 either way make 5, and with 12% of the total of 100 that is 13.
    rows = pd.DataFrame({"expected": [np.array([40]), np.array([60])], "variance": [np.array([9]), np.array([16])]})
    (week,) = Weeks(dict.fromkeys(rows, date(2024, 1, 1)), shared_spread=0.12).add_up(rows).itertuples()
    assert (week.low, week.expected, week.high) == pytest.approx((87, 100, 113))
