"""CSV files as people save them, and what they mean. Python's reader and Java's are both held to this one table."""

CLEAN = """sku,name,price,stock,launched_on
00123,Café mug,12.5,1200,2024-01-05
00456,"Lamp, ""tall""\",1299.99,-3,2024-02-17
00789,Rug,,45000,
"""
ROWS = [
    ("00123", "Café mug", 12.5, 1200, "2024-01-05"),
    ("00456", 'Lamp, "tall"', 1299.99, -3, "2024-02-17"),
    ("00789", "Rug", None, 45000, None),
]
GERMAN = """sku;name;price;stock;launched_on
00123;Café mug;12,50 €;1.200;05.01.2024
00456;"Lamp, ""tall""\";1.299,99 €;3-;17.02.2024
00789;Rug;;45.000;
"""
AMERICAN = """sku, name, price, stock, launched_on
00123, Café mug, $12.50, "1,200", 1/5/24
00456, "Lamp, ""tall""\", "$1,299.99", (3), 2/17/24
00789, Rug, N/A, "45,000", NULL
"""

SAVED_AS = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Excel's CSV": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "Excel's Unicode text": GERMAN.replace(";", "\t").encode("utf-16"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "German": GERMAN,
    "French": GERMAN.replace("1.2", "1\u202f2").replace("45.", "45\u00a0"),
    "separator line": "sep=;\n" + GERMAN,
    "bars": GERMAN.replace(";", "|"),
    "American": AMERICAN,
    "title": "Spring range\nExported,2024-03-01\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n00456", "\n\n  \n,,,,\n00456") + ",,,,\n\n",
    "empty last column": CLEAN.replace("\n", ",\n"),
    "rows end with a separator": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "totals": CLEAN + "Total,,1312.49,46197,\n",
    "row of units": CLEAN.replace("\n", "\n,,(EUR),pcs,-\n", 1),
    "closing note": CLEAN + "Only the first 3 matches are listed.\n",
    "notes under totals": CLEAN + "Total,,1312.49,46197,\n\nSource: till,,,,\n3,record(s) downloaded\n",
    "guarded cells": CLEAN.replace("00123", "'00123").replace("00456", '"=""00456"""').replace(",-3", ",'-3"),
    "padding": CLEAN.replace("Rug", " Rug\0\0").replace("name", "name "),
}
"""Each holds ROWS."""

MARCH_10 = [
    *["10.03.2024", "10.3.24", "2024/03/10", "2024-3-10", "10 Mar 2024", "10-MAR-24", "Sunday, March 10th, 2024"],
    *["Mar. 10, 2024 11:30 PM", "10.03.2024 23:59:59", "10 March 2024 12:30 -0500", "2024-03-10 00:30:00.5 UTC"],
    *["Mar 10, 2024 1:00:00 PM PDT", "Mar-10-24 9:00:00 a.m. EST", "10 Mar 2024 13:00:00 GMT+5:30"],
    *["45361", "45361.99", "20240310", "1710028800", "1710115199000"],
]
COLUMNS = [
    ("price", ["−1.5", "１２", "1e3", "1,23,456.5", "2'000", "２．５"], "", [-1.5, 12, 1000, 123456.5, 2000, 2.5]),
    ("price", ["USD 5", "7.25 USD", "-"], "", [5, 7.25, None]),
    ("price", ["12,-", "1.200,– €", "-3,--", "9,95", "4,50-"], "", [12, 1200, -3, 9.95, -4.5]),
    ("price", ["CHF 12.–", "CHF 1’200.—"], "", [12, 1200]),
    ("price", ["-$5", "$-5", "($5)", "5$-"], "", [-5] * 4),
    ("price", ["1.234", "2.500"], "", [1.234, 2.5]),
    ("price", ["1.234", "2,5"], "", [1234, 2.5]),
    ("price", ["1,234"], "--decimal-comma", [1.234]),
    ("price", ["1,234"], "--decimal-point", [1234]),
    ("price", ["TRUE", "false"], "", [1, 0]),
    ("launched_on", MARCH_10, "", ["2024-03-10"] * len(MARCH_10)),
    ("launched_on", ["10/03/2024", "13/03/24"], "", ["2024-03-10", "2024-03-13"]),
    ("launched_on", ["12/1/10 12:05 AM", "12/13/10 8:26"], "", ["2010-12-01", "2010-12-13"]),
    ("launched_on", ["3/10/2024", "3.11.2024", "3-12-2024"], "--month-first", [f"2024-03-1{day}" for day in "012"]),
    ("launched_on", [f"{day}/03/24" for day in range(10, 23)], "", [f"2024-03-{day}" for day in range(10, 23)]),
    ("launched_on", ["24-01-05"], "--day-first", ["2005-01-24"]),
]
"""A column of numbers or dates, its cells, an option, and what the cells mean."""

WRONG_COLUMNS = [
    ("price", ["1", "heavy"], 'row 3: "heavy" is not a number'),
    ("price", ["$1", "2 €"], "mixes the currencies $ and €"),
    *[("price", [cell], "is not a number") for cell in ["$", "12€50", "99¢", "10²"]],
    ("price", ["1,234"], '"1,234" may mean 1234 or 1.234, and nothing in the file says which. Add --decimal-point'),
    ("launched_on", ["3/10/2024"], "may mean 2024-10-03 or 2024-03-10, and nothing in the file says which"),
    ("launched_on", ["13/03/2024", "3/14/2024"], 'row 3: "3/14/2024"'),
    ("launched_on", ["30.02.2024"], 'row 2: "30.02.2024" is not a date'),
    ("launched_on", [f"24-01-{day:02}" for day in range(5, 15)], "may have a short year first"),
    ("launched_on", ["24-01-05", "24-01-06"], "may have a short year first"),
]
"""Where a model needs numbers or dates: the column, its cells, and part of the message that refuses them."""

BROKEN = {
    "row 4 has 6 cells": CLEAN.replace("Rug", "Rug, red"),
    "row 4 has 2 cells": CLEAN[: CLEAN.index("Rug") + 2],
    "row 4 has a stray or unclosed quote": CLEAN.replace("Rug", '"Rug'),
    "row 2 has a stray": CLEAN.replace("Café", '"Café'),
    "it is empty": "",
    "limit of 2,000": ",".join(f"c{at}" for at in range(2_001)),
    "limit of 1,000,000 bytes": CLEAN.replace("Rug", "x" * 1_000_001),
}
"""Files by part of the message that refuses them."""


def with_column(name, cells):
    """A file with the columns of CLEAN, in which only this one says anything."""
    header = CLEAN.partition("\n")[0]
    rows = ({"sku": f"p{row}", "name": "Mug", name: f'"{cell}"'} for row, cell in enumerate(cells))
    return "\n".join([header, *(",".join(row.get(column, "") for column in header.split(",")) for row in rows)])
