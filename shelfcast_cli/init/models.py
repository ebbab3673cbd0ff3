"""The [models.*] and [report] sections: what can be forecast from the shop's tables, and on which terms it orders."""

from datetime import date

from shelfcast.columns import meanings
from shelfcast.columns.meanings import Meaning
from shelfcast.sales.calendar_days import day_number
from shelfcast_cli.init.movements import locations_of, stores_of
from shelfcast_cli.init.products import FEWEST_GROUPS, Products, listed_products, sold_products
from shelfcast_cli.init.sections import Section
from shelfcast_cli.init.shop import Shop
from shelfcast_cli.init.sql import Alias, select_sql
from shelfcast_cli.init.survey import Table

AFTER_LAUNCH = "costs, and what is known only once a product sells"


def model_sections(shop: Shop) -> list[Section]:
    """Last comes [report], if there is any model."""
    listed = listed_products(shop)
    sold = sold_products(shop) or listed
    sections = [_price(listed)] if listed and listed.price else []
    if sold and (shop.sales or sold.units_sold):
        sections.append(_sell_through(sold, from_sales=shop.sales is not None))
    if sold and shop.sales:
        sections.append(_weekly(sold))
    if shop.reviews:
        sections.append(_rating(shop.reviews))
    return [*sections, _report(shop, sold)] if sections else []


def _hidden(products: Products, others: Meaning) -> list[str]:
    live_stock = products.table.role("on_hand", meanings.ON_HAND)
    return products.named(meanings.ANY_COST | meanings.AFTER_LAUNCH | live_stock | others)


def _price(products: Products) -> Section:
    settings = {"task": "price", **products.table.source, "id": products.id, "target": products.price}
    settings |= {"group": products.style}
    comments = {
        "group": "these share a price, so they are held out together",
        "ignore": f"other prices, {AFTER_LAUNCH}",
    }
    hidden = _hidden(products, meanings.ANY_PRICE | meanings.BUY)
    about = f"The going price of each product, from {products.origin}."
    return Section("models.price", about, {**settings, "ignore": hidden}, comments)


def _sell_through(products: Products, from_sales: bool) -> Section:
    settings = {
        "task": "sell_through",
        **products.table.source,
        "id": products.id,
        "target": None if from_sales else products.units_sold,
        "level": products.level,
        "time": products.launched,
        "group": None if products.launched or products.level else products.style,
        "weeks": 6 if from_sales else None,
        "buy": products.buy,
        "ignore": _hidden(products, meanings.MARKDOWN),
    }
    comments = {
        "target": "a ready count of units: check that every product had the same time to sell",
        "level": "a product's variants are summed",
        "time": "taken for the launch date",
        "group": "a product's variants are held out together",
        "weeks": "the selling window, from the launch",
        "buy": "taken for the planned quantity",
        "ignore": AFTER_LAUNCH,
    }
    about = f"What a new product will sell, from {products.origin}."
    if from_sales and not products.launched:
        about += " No column looks like a launch date, so the first delivery or sale stands for it."
    return Section("models.sell_through", about, settings, comments)


def _weekly(products: Products) -> Section:
    table = products.table
    settings = {
        "task": "weekly",
        **table.source,
        "id": products.id,
        "weeks": 13,
        "replaces": table.find(meanings.REPLACES, lambda column: bool(table.codes(column))),
        "ignore": _hidden(products, meanings.MARKDOWN | meanings.UNITS_SOLD),
    }
    comments = {"weeks": "how far ahead", "replaces": "a product takes over this one's history", "ignore": AFTER_LAUNCH}
    about = f"What each product will sell, week by week, from {products.origin}."
    return Section("models.weekly", about, settings, comments)


def _rating(reviews: Table) -> Section:
    product, time = next(iter(reviews.product_codes), None), reviews.time(meanings.ANY_TIME)
    source, key = reviews.source, reviews.key
    if key is None or key == product or meanings.CUSTOMER.fits(key):
        review, key = Alias(reviews, "review"), "review_number"
        order = ", ".join(review[column] for column in filter(None, (time, product, reviews.stars())))
        source = {"query": select_sql([f"ROW_NUMBER() OVER (ORDER BY {order}) AS {key}", "review.*"], [str(review)])}
    settings = {
        "task": "rating",
        **source,
        "id": key,
        "target": reviews.stars(),
        "group": product if product and reviews.sample[product].nunique() >= FEWEST_GROUPS else None,
        "ignore": reviews.named(meanings.CUSTOMER | meanings.AFTER_REVIEW),
    }
    comments = {"group": "a product's reviews are held out together", "ignore": "who wrote it, and what came after"}
    about = f'The stars that go with a review\'s words, from "{reviews.name}".'
    return Section("models.rating", about, settings, comments)


def _report(shop: Shop, products: Products | None) -> Section:
    about = "The report guesses which columns hold a product's name, category, price and cost."
    if products is None or shop.sales is None:
        return Section("report", about, {})
    table = products.table

    def amount(meaning: Meaning) -> str | None:
        return table.find(meaning, lambda column: len(table.numbers(column)) > 0 and not table.has_negatives(column))

    never_selling = locations_of(shop.stock) - stores if (stores := stores_of(shop)) else set()
    warehouses = meanings.WAREHOUSE.among(never_selling)
    settings = {
        "supplier": table.find(meanings.SUPPLIER, lambda column: table.share_filled(column) > 0),
        "lead_weeks": amount(meanings.LEAD_WEEKS),
        "pack": amount(meanings.PACK),
        "minimum": amount(meanings.MINIMUM_ORDER),
        "on_order": None if _has_coming_receipts(shop) else amount(meanings.ON_ORDER),
        "ends": table.time(meanings.ENDS),
        "warehouse": warehouses[0] if len(warehouses) == 1 else None,
    }
    comments = {
        "pack": "orders are multiples of it",
        "minimum": "the least that a supplier takes",
        "ends": "no order outlasts it",
        "warehouse": "it has stock and no sales, so it supplies the others",
    }
    about += " Orders are taken to need 2 weeks: set lead_weeks if yours do not." * (not settings["lead_weeks"])
    return Section("report", about, settings, comments)


def _has_coming_receipts(shop: Shop) -> bool:
    """Then a column of units on order would count them twice."""
    receipts = shop.receipts
    return bool(receipts and receipts.time and (receipts.dated.span(receipts.time) > day_number(date.today())).any())
