"""How the report is drawn: the page, the workbook and the charts."""
