"""Puts a query in front of each table that cannot be used as it is stored."""

import logging
from collections import defaultdict

import pandas as pd

from shelfcast.columns import meanings
from shelfcast.columns.meanings import Meaning
from shelfcast.files.platforms import NO_VARIANT
from shelfcast_cli.init import table_names
from shelfcast_cli.init.sql import Alias, select_sql
from shelfcast_cli.init.survey import Table

MADE_CODE = "product_code"

log = logging.getLogger(__name__)


def tidied(tables: list[Table]) -> list[Table]:
    tables = _with_periods_joined(tables)
    catalogs = [table for table in tables if table.holds == "products"]
    # Order lines know a product without a SKU only by its name, so that must then be its code in the catalog too.
    by_name = any(table.holds == "sales" for table in tables) and (not catalogs or any(map(_lacks_skus, catalogs)))
    return [_as_used(table, _made_code(table, by_name) if _lacks_skus(table) else None) for table in tables]


def _as_used(table: Table, code: str | None = None) -> Table:
    """The rows that count, with the code that the SQL gives them."""
    export = Alias(table, "export")
    if not (conditions := _conditions(export)) and not code:
        return table
    columns = [f"{code} AS {MADE_CODE}", "export.*"] if code else ["*"]
    return table.through(select_sql(columns, [str(export)], conditions), code and MADE_CODE)


def _with_periods_joined(tables: list[Table]) -> list[Table]:
    """Tables of sales with the same columns, such as one for each year, become one. A copy of one does not."""
    alike = defaultdict(list)
    for table in tables:
        if not table.is_view and (table.holds == "sales" or table.rank(table_names.SALES)):
            alike[frozenset(table.columns), bool(table.rank(table_names.RETURNS | table_names.FROM_SUPPLIERS))].append(
                table
            )
    for first, *others in alike.values():
        if others and (time := first.time(first.role("time", meanings.SOLD_AT | meanings.CREATED_AT))):
            dated = [table for table in (first, *others) if len(table.span(time)) == 2]
            if len(dated) > 1:
                latest, *earlier = _apart(dated, time)
                joined = latest.through(_union([latest, *earlier])) if earlier else latest
                tables = [
                    joined if table is latest else table for table in tables if table is latest or table not in dated
                ]
    return tables


def _apart(tables: list[Table], time: str) -> list[Table]:
    """The tables whose periods share a day at most. Of two that share more, the one that reaches later stays."""
    spans = {table: table.span(time) for table in tables}
    periods: list[Table] = []
    for table in sorted(tables, key=lambda table: (-spans[table][1], spans[table][0])):
        if periods and (spans[table][1] > spans[periods[-1]][0] or spans[table][0] == spans[periods[-1]][0]):
            log.warning('"%s" is left out, since its dates overlap those of "%s".', table.name, periods[-1].name)
        else:
            periods.append(table)
    return periods


def _union(tables: list[Table]) -> str:
    def is_mixed(column: str) -> bool:
        return len({isinstance(table.sample[column].dtype, pd.StringDtype) for table in tables}) > 1

    def selected(part: Alias) -> str:
        cells = [f"{part.text(name)} AS {part.quoted(name)}" if is_mixed(name) else part[name] for name in columns]
        return select_sql([", ".join(cells)], [str(part)])

    columns = tables[0].columns
    return "\nUNION ALL\n".join(selected(Alias(table, "part")) for table in tables)


def _conditions(export: Alias) -> list[str]:
    table = export.table
    if table.layout is None:
        return []
    conditions = [
        export.holds(column, words, operator)
        for operator, rules in (("IN", table.layout.only), ("NOT IN", table.layout.without))
        for pattern, words in rules.items()
        if (column := table.find(Meaning(pattern)))
    ]
    if (family := table.layout.family) and family.starts and (parent := table.find(Meaning("parent"))):
        # The row that starts a family is a product only if it has no variants.
        kind, start = table.find(Meaning(family.starts[0])) or "", [family.starts[1]]
        variants = select_sql([export[parent]], [str(export)], [*conditions, export.holds(kind, start, "NOT IN")])
        conditions.append(f"({export.holds(kind, start, 'NOT IN')} OR {export[parent]} NOT IN ({variants}))")
    return conditions


def _lacks_skus(table: Table) -> bool:
    if table.layout is None or "code" in table.layout.roles or not len(table.sample):
        return False
    return (sku := table.find(meanings.SKU)) is None or _as_used(table).has_blanks(sku)


def _made_code(table: Table, by_name: bool) -> str | None:
    assert table.layout
    export, is_sales = Alias(table, "export"), table.holds == "sales"
    patterns = (by_name and table.layout.sold_as) or table.layout.fallback_id
    parts = [column for pattern in patterns for column in table.named(Meaning(pattern))]
    parts = parts or [title for title in [table.title()] if title and is_sales]
    if not parts or (is_sales and not by_name) or MADE_CODE in map(str.lower, table.columns):
        return None
    first, *options = map(export.text, parts)
    endings = (
        f"COALESCE({export.concatenated("' / '" if place else "' - '", f"NULLIF({option}, '{NO_VARIANT}')")}, '')"
        for place, option in enumerate(options)
    )
    code = export.concatenated(first, *endings)
    sku = table.find(meanings.SKU)
    return f"COALESCE(NULLIF({export.text(sku)}, ''),\n                {code})" if sku else code
