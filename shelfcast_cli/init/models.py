"""The [models.*] sections: what can be forecast from the shop's tables."""

from dataclasses import dataclass

from shelfcast.columns.names import is_named
from shelfcast_cli.init import vocabulary as called
from shelfcast_cli.init.sections import Alias, Section, select_sql
from shelfcast_cli.init.shop import Shop
from shelfcast_cli.init.survey import Link, Table

FEWEST_GROUPS = 20


@dataclass(frozen=True)
class Products:
    """The catalog as the models see it."""

    origin: str
    source: dict[str, str]
    id: str
    columns: list[str]
    price: str | None = None
    units_sold: str | None = None
    launched: str | None = None
    buy: str | None = None
    style: str | None = None
    level: str | None = None

    def named(self, *patterns: str, but: str | None = None) -> list[str]:
        roles = (self.id, self.style, self.level, but)
        return [name for name in self.columns if is_named(name, "|".join(patterns)) and name not in roles]


def model_sections(shop: Shop) -> list[Section]:
    sections = []
    if shop.catalog:
        products = _products(shop, shop.catalog)
        if products.price:
            sections.append(_price(products))
        if shop.sales or products.units_sold:
            sections.append(_sell_through(products, from_sales=shop.sales is not None))
    return [*sections, _rating(shop.reviews)] if shop.reviews else sections


def _products(shop: Shop, catalog: Table) -> Products:
    key = shop.sales.product.key if shop.sales else catalog.key or ""
    if shop.sales and shop.sales.table is catalog:
        return _products_sold(catalog, key)
    origin, source, columns = f'"{catalog.name}"', {"table": str(catalog.name)}, catalog.columns
    launched, level = catalog.time(called.LAUNCHED), None
    if shop.parent:
        query, inherited = _with_parent(catalog, shop.parent)
        origin += f', joined to "{shop.parent.parent.name}"'
        source, columns, level = {"query": query}, [*columns, *inherited.values()], shop.parent.column
        launched = launched or inherited.get(shop.parent.parent.time(called.LAUNCHED) or "")
    return Products(
        origin,
        source,
        key,
        columns,
        price=catalog.number(called.PRICE),
        units_sold=catalog.number(called.UNITS_SOLD),
        launched=launched,
        buy=catalog.number(called.BUY),
        style=level or catalog.find(called.STYLE, lambda column: _holds_styles(catalog, column)),
        level=level,
    )


def _holds_styles(catalog: Table, column: str) -> bool:
    """Many small families, unlike a "style" that is casual or formal."""
    families = catalog.sample[column].nunique()
    return max(FEWEST_GROUPS, len(catalog.sample) / 20) <= families < len(catalog.sample)


def _products_sold(sales: Table, code: str) -> Products:
    """No price: what a product went on to sell for is not known before its launch."""
    line = Alias(sales, "line")
    described = [column for pattern in (*called.TITLE, *called.CATEGORY) for column in sales.named(pattern)]
    columns = [line[code], *(f"MAX({line[column]}) AS {line.quoted(column)}" for column in described)]
    query = f"{select_sql(columns, [str(line)])}\nGROUP BY {line[code]}"
    return Products(f'the products that appear in "{sales.name}"', {"query": query}, code, [code, *described])


def _with_parent(variants: Table, link: Link) -> tuple[str, dict[str, str]]:
    """A query of variants with their product's columns, and what it calls each of those."""
    variant = Alias(variants, "variant")
    product, join = variant.joined(link, "product", "LEFT JOIN")
    taken = {column.casefold() for column in variants.columns}
    names = {name: f"product_{name}" if name.casefold() in taken else name for name in link.parent.columns}
    names = {name: new for name, new in names.items() if name != link.key and new.casefold() not in taken}
    inherited = [product[name] + f" AS {product.quoted(new)}" * (new != name) for name, new in names.items()]
    return select_sql(["variant.*", *inherited], [str(variant), join]), names


def _price(products: Products) -> Section:
    hidden = products.named(called.COST, called.ANY_PRICE, called.AFTER_LAUNCH, *called.BUY, but=products.price)
    settings = {"task": "price", **products.source, "id": products.id, "target": products.price}
    comments = {
        "group": "these share a price, so they are held out together",
        "ignore": "costs, other prices, and what is known only once a product sells",
    }
    about = f"The going price of each product, from {products.origin}."
    return Section("models.price", about, {**settings, "group": products.style, "ignore": hidden}, comments)


def _sell_through(products: Products, from_sales: bool) -> Section:
    hidden = products.named(called.COST, called.AFTER_LAUNCH, called.MARKDOWN, but=products.price)
    settings = {
        "task": "sell_through",
        **products.source,
        "id": products.id,
        "target": None if from_sales else products.units_sold,
        "level": products.level,
        "time": products.launched,
        "group": None if from_sales or products.launched or products.level else products.style,
        "weeks": 6 if from_sales else None,
        "buy": products.buy,
        "ignore": hidden,
    }
    comments = {
        "target": "a ready count of units: check that every product had the same time to sell",
        "level": "a product's variants are summed",
        "time": "taken for the launch date",
        "weeks": "the selling window, from the launch",
        "buy": "taken for the planned quantity",
        "ignore": "costs, and what is known only once a product sells",
    }
    about = f"What a new product will sell, from {products.origin}."
    if from_sales and not products.launched:
        about += " No column looks like a launch date, so the first delivery or sale stands for it."
    return Section("models.sell_through", about, settings, comments)


def _rating(reviews: Table) -> Section:
    product, time = reviews.find([called.PRODUCT_CODE]), reviews.time([called.ANY_TIME])
    source, key = {"table": str(reviews.name)}, reviews.key
    if key is None or key == product or is_named(key, called.CUSTOMER):
        review, key = Alias(reviews, "review"), "review_number"
        order = ", ".join(review[column] for column in filter(None, (time, product, reviews.stars())))
        source = {"query": select_sql([f"ROW_NUMBER() OVER (ORDER BY {order}) AS {key}", "review.*"], [str(review)])}
    settings = {
        "task": "rating",
        **source,
        "id": key,
        "target": reviews.stars(),
        "group": product if product and reviews.sample[product].nunique() >= FEWEST_GROUPS else None,
        "ignore": reviews.named(f"{called.CUSTOMER}|{called.AFTER_REVIEW}"),
    }
    comments = {"group": "a product's reviews are held out together", "ignore": "who wrote it, and what came after"}
    return Section(
        "models.rating", f'The stars that go with a review\'s words, from "{reviews.name}".', settings, comments
    )
