"""What retailers call their tables."""

from shelfcast.columns.meanings import Meaning, having

_LISTING = r"(s|s?_(master|dim|list|data|dataset|export)(_\d+)?)?"

PRODUCTS = Meaning(rf"(.*_)?(product|variant|catalog(ue)?|article|sku){_LISTING}")
CATALOG = PRODUCTS | Meaning(rf"(.*_)?(item|style|listing|merchandise|assortment|goods){_LISTING}")
SALES = Meaning(
    having("sale|(order|invoice|transaction)s?_?(line|item|detail|product)|line_?item"),
    having("order|transaction|invoice"),
)
RETURNS = Meaning(having("return|refund|credit"))
RECEIPTS = Meaning(having("receipt|received|receiving|deliver(y|ie)|purchase|po|inbound|intake|goods_in|restock"))
FROM_SUPPLIERS = Meaning(having("purchase_?order|po|supplier|vendor|goods|inbound"))
STOCK = Meaning(
    r"(.*_)?(stocks?|inventory|inventories|on_hand)(_(level|snapshot|count|daily|history|balance|on_hand|export)s?)?"
)
REVIEWS = Meaning(having("review|rating|feedback"))
PLANS = Meaning(
    r"((price|promo|promotion|trade)_)?plans?|planned_(price|promotion)s",
    r"(.*_)?(promo|promotion|campaign|markdown|deal)s?(_calendar)?|(weekly_)?prices",
    r"(.*_)?holidays?|calendar_events|events?_calendar",
)
NO_TRADE = Meaning(having("cart|basket|checkout|wishlist|quote|forecast|plan|budget|transfer|adjustment|fulfill?ment"))
