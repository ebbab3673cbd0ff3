"""The [plans] section: prices, promotions and holidays that are known ahead."""

from shelfcast.columns import meanings
from shelfcast_cli.init import table_names
from shelfcast_cli.init.movements import stores_of
from shelfcast_cli.init.sections import Section
from shelfcast_cli.init.shop import Lines, Shop, product_of
from shelfcast_cli.init.sql import Alias, select_sql
from shelfcast_cli.init.survey import Table

LONGEST_WEEKS = 104
MOST_VALUES = 30
NO_DRIVER = meanings.CODE | meanings.ROW_NUMBER | meanings.ABOUT_TRADE | meanings.UNITS | meanings.ANY_COST
"""Codes, and what a plan's row may say of how it went."""


def plan_sections(tables: list[Table], shop: Shop) -> list[Section]:
    if shop.sales is None:
        return []
    named = [
        table for table in tables if table.rank(table_names.PLANS) and table not in (shop.catalog, shop.sales.table)
    ]
    for table in sorted(named, key=lambda table: -table.rank(table_names.PLANS)):
        if section := _plans(table, shop.sales, stores_of(shop)):
            return [section]
    return []


def _plans(table: Table, sales: Lines, stores: set[str]) -> Section | None:
    time, product = table.time(meanings.PLANNED_FOR), product_of(table, sales)
    if time is None or table.named(meanings.CUSTOMER) or (table.product_codes and not product):
        return None
    plan, until = Alias(table, "plans"), table.time(meanings.PLANNED_UNTIL)
    location = table.find(meanings.LOCATION, lambda column: bool(table.codes(column) & stores))
    price = table.number(meanings.PLANNED_PRICE)
    roles = {"product": product and product.column, "location": location, "time": time, "price": price}
    named = {setting: column for setting, column in roles.items() if column}
    others = [column for column in table.columns if column not in named.values()]
    drivers = [column for column in others if _may_drive(table, column)]
    about = f'What is known ahead, from "{table.name}".' + f" Drivers: {', '.join(drivers)}." * bool(drivers)
    has_other_key = product is not None and product.key != sales.product.key
    if drivers == others and (drivers or price) and not has_other_key:
        return Section("plans", about, {**table.source, **named})

    columns, tables, conditions = {column: plan[column] for column in [*named.values(), *drivers]}, [str(plan)], []
    if product and has_other_key:
        catalog, join = plan.joined(product, "product", "LEFT JOIN")
        columns[product.column], tables = catalog[sales.product.key], [*tables, join]
        conditions.append(f"({plan[product.column]} IS NULL OR {catalog[product.key]} IS NOT NULL)")
    if not drivers and not price:
        columns["planned"] = "1"
    if until:  # a row for each week that the plan lasts
        day, last = plan.days_after(time, "7 * weeks.n"), plan.days_after(until, "0")
        columns[time] = f"CASE WHEN {day} > {last} THEN {last} ELSE {day} END"
        tables.append(f"JOIN weeks ON weeks.n = 0 OR {day} < {plan.days_after(until, '7')}")
    query = select_sql([f"{sql} AS {plan.quoted(name)}" for name, sql in columns.items()], tables, conditions)
    weeks = f"WITH RECURSIVE weeks (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM weeks WHERE n < {LONGEST_WEEKS})\n"
    return Section("plans", about, {"query": weeks * bool(until) + query, **named})


def _may_drive(table: Table, column: str) -> bool:
    if (NO_DRIVER | meanings.LOCATION).fits(column) or table.is_time(column):
        return False
    return len(table.numbers(column)) > 0 or table.sample[column].nunique() <= MOST_VALUES
