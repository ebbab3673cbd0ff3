"""What the name of a column, or a status in one, says that it holds. No other module guesses from a name."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from shelfcast.columns.names import words_of


@dataclass(frozen=True, init=False)
class Meaning:
    """Patterns for a whole name, whose words are in lower case and joined by "_". The likelier ones come first."""

    patterns: tuple[str, ...]

    def __init__(self, *patterns: str) -> None:
        object.__setattr__(self, "patterns", patterns)

    def __or__(self, other: Meaning) -> Meaning:
        return Meaning(*self.patterns, *other.patterns)

    def rank(self, name: str) -> int:
        """How well the name fits: 0 for not at all, 1 for the last pattern, and so on up."""
        words = pattern_of(name)
        fitting = (place for place, pattern in enumerate(self.patterns) if re.fullmatch(pattern, words))
        return len(self.patterns) - next(fitting, len(self.patterns))

    def fits(self, name: str) -> bool:
        return self.rank(name) > 0

    def among(self, names: Iterable[str]) -> list[str]:
        """The names that fit, the likeliest first."""
        return sorted(filter(self.fits, names), key=self.rank, reverse=True)

    def find(self, names: Iterable[str], test: Callable[[str], bool] = bool) -> str | None:
        """The likeliest name that passes the test."""
        return next(filter(test, self.among(names)), None)


def pattern_of(name: str) -> str:
    """The pattern of this name alone."""
    return "_".join(words_of(name))


def having(words: str) -> str:
    """The pattern of names with one of the words, or its plural, anywhere in them."""
    return rf"(.*_)?({words})s?(_.*)?"


_PRODUCT = "product|prod|item|line_?item|article|variant|stock|sku|style|listing"
_OF_PRODUCT = rf"(({_PRODUCT})_?)?"
_ID = "id|code|key|no|number|ref"
_QUANTITY = "qty|quantity|units"
_WHEN = r"(_?(at|on|date|time|day|datetime|timestamp|date_time))?"
_NO_PRICE = "cost|purchase|wholesale|suppl(y|ier)|compare|total|extended|line_price|shipping|gift_wrap"

# What kind of value a column holds
STRICT_CODE = Meaning(r"(.*_)?(id|sku|code|barcode|zip|zipcode|postcode|ean|upc|gtin|isbn|phone|no|version)")
"""Codes, even where they look like amounts."""
CODE = STRICT_CODE | Meaning(
    r"(.*_)?(id|code|key|no|nr|number|ref|sku|plu|ean|upc|gtin|isbn|asin|mpn|uuid|guid|zip|(zip|post|postal|bar)code"
    r"|(product|item|article|style|category|brand|supplier|vendor|store|shop|customer|seller|order|stock|colou?r)"
    r"(id|code))(_\d+)?|(id|fk)_.*"
)
ROW_NUMBER = Meaning(r"index|idx|row(_?(id|num|index))?|unnamed_\d+|serial|seq|sequence|pk|handle|slug")
STRICT_DATE = Meaning(
    r"(?!.*to_date)((.*_)?(date|datetime|timestamp)(_.*)?|.*_(at|on)|created|updated|launched|time|day)"
)
"""Dates, even where they look like small numbers or sizes."""
DATE = STRICT_DATE | Meaning(r".*(date|day|time|timestamp)|(.*_)?(created|launched)")
UPDATED = Meaning(having("updated?|upd|modified|changed|edited|synced|loaded|imported|exported|extracted|etl"))
PROSE = Meaning(
    r"((product|prod|item|line_?item|article|style|listing|review|detail|short|long|display|full)_?)*"
    r"(name|title|headline|summary|description|desc|text|body(_html)?|comments?|review)"
)
_GROUPS = "brand|vendor|manufacturer|supplier|seller|store|category|department|colou?r|type|style"
GROUP = Meaning(rf"(.*_)?({_GROUPS})(_name)?")
"""Labels that many products share."""
NUMBERED_GROUP = Meaning(_GROUPS)
"""Labels even where they are numbers, unlike `price_per_store`."""
DIMENSION = Meaning(
    r"((product|item|variant|unit|package|pack|box|case|shipping|ship|gross|net|total)_?)*"
    r"(weight|mass|length|width|height|depth|volume|grams)(_value)?(_in)?"
    r"(_(g|kg|grams|lbs?|pounds|oz|ounces|mm|cm|m|in|inch(es)?|ft|ml|cl|l|lit(re|er)s))?"
)
"""A product's own size or weight, where 0 stands for unknown."""

# A product
OWN_ID = Meaning(r"id", r"(.*_)?(sku|asin)", rf".*({_ID})|id_.*")
SKU = Meaning(
    r"((variant|line_?item|product|item|seller|merchant|custom)_?)?sku(_code)?|product_code_sku|custom_label(_sku)?",
    r"(product_)?reference",
)
NAMES_A_PRODUCT = Meaning(rf"(?!parent)(.*_)?({_PRODUCT})(_?({_ID}))?|id_product|asin|ean|upc|barcode")
PRODUCT_CODE = SKU | NAMES_A_PRODUCT | Meaning("code")
"""A `reference` or a `code` may as well be an order's."""
NAME = Meaning(rf"({_PRODUCT})_?(title|name)", r"title|name", rf"{_OF_PRODUCT}(description|desc)|item|product")
CATEGORY = Meaning(
    r"(product_?)?categor(y|ies)(_?name)?",
    r"(product_?)?type(_?name)?",
    r"department(_?name)?",
    r"(?!.*(tax|customer)).*(category|group)(_?name)?",
)
BRAND = Meaning(r"(.*_)?(brand|manufacturer|maker?)(_name)?", r"(.*_)?vendor(_name)?")
SUPPLIER = Meaning(r"(default_|main_|primary_)?(supplier|vendor)(_?name)?", rf"(supplier|vendor)_?({_ID})")
PARENT = Meaning(rf"(url_|product_)?handle|parent(_?({_ID}|sku|asin))?", rf"(style|model|design)(_?({_ID}|sku))?")
"""What a product's variants share."""
OPTION = Meaning(r"(variant_)?(option|attribute)_(\d+|one|two|three)(_values?|_value_s)?|variation_name")
"""What tells a product's variants apart."""
SIZE = Meaning(r"((variant|product|item)_)?size(_(name|code|label))?") | OPTION
PRICE = Meaning(
    r"(list|retail|regular|full|ticket)_?price|price|unit_?price",
    rf"(?!.*({_NO_PRICE}))((.*_)?(selling)?price(_each|_[a-z]{{3}}|_(tax|vat)_(in|ex)cl)?|msrp|rrp|sold_for)",
)
ANY_PRICE = Meaning(having(r"\w*price|msrp|rrp"))
MARKDOWN = Meaning(r"(.*_)?(compare_at|sale|special|current|discount(ed)?|markdown)_price")
COST = Meaning(
    r"((unit|landed|standard|default|average|avg|variant|product|item)_?)*cost(_?(price|per_?(item|unit)|of_goods))?",
    r"(supply|supplier|wholesale|purchase|buy(ing)?)_?price|cogs",
)
ANY_COST = COST | Meaning(having("cost|cogs|margin|markup|wholesale|purchase|supplier_price"))
LAUNCHED = Meaning(rf"(date_)?(launch(ed)?|released?|introduced|published|on_sale|go_live){_WHEN}|available_(from|on)")
ENDS = Meaning(rf"(season_ends?|end_of_(season|life)|discontinued?|available_(to|until)|sell_until){_WHEN}")
REPLACES = Meaning(rf"(replaces|supersedes|predecessor)(_({_ID}|sku))?|(old|previous)_(sku|code)")
UNITS_SOLD = Meaning(rf"({_QUANTITY})_sold|sold(_({_QUANTITY}))?|sales_({_QUANTITY})", r"units")
BUY = Meaning(rf"buy(_({_QUANTITY}))?|({_QUANTITY})_(ordered|bought|planned)|planned_(buy|{_QUANTITY})")
IN_STOCK = Meaning(r"(is_)?in_?stock")
"""A count, or a mere flag."""
ON_HAND = Meaning(
    r"(.*_)?(on_?hand|in_?stock)(_.*)?|unitsinstock"
    rf"|(variant_|current_)?(inventory|stock)(_({_QUANTITY}|level|count))?|(available|current)_({_QUANTITY})"
)
ON_ORDER = Meaning(rf"(({_QUANTITY})_?)?(on_?order|incoming|inbound)(_({_QUANTITY}|stock))?|open_po_({_QUANTITY})")
PACK = Meaning(rf"(case|carton|inner|order)_?(pack|size|multiple|{_QUANTITY})(_size)?|units_per_(case|carton)", "pack")
"""The multiple that a supplier delivers in. A `pack_size` is more often what one unit holds."""
MINIMUM_ORDER = Meaning(rf"moq|min(imum)?_order(_({_QUANTITY}))?")
LEAD_WEEKS = Meaning(r"(supplier_)?lead_?(time_)?(in_)?weeks")

# A status, and its values
STATUS = Meaning(r"(order_|financial_|payment_|item_|product_)?(status|state)")
PUBLISHED = Meaning(r"(is_)?(published(_on_online_store)?|active|enabled|visible)|product_(online|visible)")
"""A flag that is true for a product on sale."""
CANCELLED = Meaning(rf"(is_)?(test|cancell?ed|void(ed)?){_WHEN}")
"""A flag or a date that is set for an order that does not count."""
YES = Meaning(r"y|yes|t|true|x|1")
CANCELLED_STATUS = Meaning(r"(?!partial)(.*_)?(cancell?ed|void(ed)?|failed|declined|rejected|fraud)(_.*)?")
ORDER_STATUS = CANCELLED_STATUS | Meaning(r"(wc_)?(new|open|pending|processing|paid|shipped|completed?|closed|done)")
LINE_KIND = Meaning(r"((line|event|transaction|document|record|order)_?)?(type|kind)")
SALE_KIND = Meaning(r"orders?|sales?|payment|invoice|purchase")
REFUND_KIND = Meaning(r"(wc_|chargeback_)?(refund|return)(s|ed)?|credit(_note|_memo)?")
DRAFT_STATUS = Meaning(r"draft|unpublished|pending|scheduled|planned|coming_soon|pre_?launch")
RETIRED_STATUS = Meaning(r"archived|discontinued|deleted|retired|delisted|inactive|disabled")

# Trade
ORDER = Meaning(rf"(order|invoice|receipt|transaction|sale)(_?({_ID}|name))?")
CUSTOMER = Meaning(r"(customer|client|user|buyer|reviewer|author)(_.*|id)?|(.*_)?email|nickname|profile_name")
LOCATION = Meaning(rf"(location|store|warehouse|site|shop|branch|outlet)(_?({_ID}|name))?")
UNITS = Meaning(_QUANTITY, rf"(.*_)?({_QUANTITY})(_sold|_ordered|_purchased)?|(order|sales?)(qty|quantity)")
RECEIVED = Meaning(rf"({_QUANTITY})_(received|delivered)|(received|delivered)(_({_QUANTITY}))?") | UNITS
COUNT = ON_HAND | Meaning("available") | UNITS
LINE_TOTAL = Meaning(
    r"(net|product)_sales|(line|row|item)_?(total|amount|price|value)|extended_(price|amount)",
    r"gross_sales|sub_?total|sales(_(amount|value))?|revenue|turnover|net(_amount)?",
    r"total(_(price|amount|sales))?|amount",
)
NO_PRODUCT = Meaning(
    r"((dot_?com|standard|express|next_day|international|free|extra)_)*(post|postage|carriage|shipping|delivery|freight)",
    r"([^_]+_){0,2}(fee|surcharge|commission)s?|(bank|packing|delivery|shipping|service|handling)_charges?",
    r"manual|discount|samples|tips?|gratuity|rounding|donation|custom_(amount|sale)|adjust(ments?|_bad_debt)?",
    r"(.*_)?gift_?(voucher|certificate)(_.*)?|(e_?|digital_)?gift_?card(_\d+)*|(shipping|package)_protection(_.*)?",
)
"""The name or code of something that is charged for, but is not bought in and sold on."""
WAREHOUSE = Meaning(having("dc|wh|warehouse|depot|distribution|central|hub"))
"""The name of a location."""
ANY_TIME = Meaning(r"(?!.*(updated|_upd|exported|modified|synced|loaded|cancel|deleted|required|closed|expir|birth)).*")
SOLD_AT = Meaning(rf"(sold|sales?|order(ed)?|invoice|transaction|placed|processed|(order_)?purchased?){_WHEN}")
CREATED_AT = Meaning(rf"created{_WHEN}|date|day|date_(time|add|created)")
DELIVERED_AT = Meaning(rf"(date_)?(received|receipt|deliver(ed|y)|arriv(ed|al)){_WHEN}", r"(expected|due|eta).*")
COUNTED_AT = Meaning(
    rf"(last_)?(count(ed)?|snapshot|stock_?take|as_of){_WHEN}|(stock|inventory)_(date|day)|date|day|week(_.*)?"
)
PLANNED_FOR = Meaning(
    rf"week(_?(start(ing)?|commencing|of|beginning))?{_WHEN}|date|day|(promo|promotion|plan|holiday|event)_(date|week)",
    rf"(valid_|date_|effective_)?(starts?|begins?|from){_WHEN}|effective{_WHEN}",
)
PLANNED_UNTIL = Meaning(rf"(valid_|date_|effective_)?(ends?|until|to){_WHEN}")
PLANNED_PRICE = Meaning(r"(promo|promotion|promotional|planned|deal|offer|sale|markdown|new)_?price") | PRICE

# Reviews
STARS = Meaning(r"rating|stars|star_rating|overall", r"(.*_)?(rating|stars|score)(_value)?")
REVIEW_TEXT = Meaning(r"(review_?)?(text|body|comments?)|review")
AFTER_REVIEW = Meaning(having(r"helpful\w*|votes|likes|reply|response|sentiment"))

# What may give a target away
AFTER_LAUNCH = ON_HAND | Meaning(
    r".*(on_?order|reorder|discontinued|sales_rank).*|(old_)?inventory_quantity|status|(is_)?active|watchers",
    r"((avg|average|num|total|customer)_)?(reviews?|ratings?|stars)(_count)?",
)
"""Known only once a product sells, whatever the figures say."""
ABOUT_TRADE = Meaning(
    having(
        "sold|sales|sell_through|(best|top)_?seller|revenue|rank(ing)?|review|rating|popularity|return|orders"
        "|stock|inventory|on_hand|availab(le|ility)|status"
    )
)
ABOUT_BUYING = Meaning(having("buy|bought|order(ed)?|purchased?|receipt|received|qty|quantity"))
ABOUT_MARKDOWNS = Meaning(having("discount(ed)?|markdown|marked_down|clearance|reduced|reduction|on_sale|outlet"))
KNOWN_AHEAD = Meaning(
    having(
        "plan(ned)?|forecast|expected|last_year|last_season|prior|previous|predecessor|similar"
        "|price|brand|buyer|supplier|channel|region|code|type|group"
    )
)
WORKED_OUT = Meaning(
    having("per|unit_price|margin|profit|markup|discount|tax|vat|revenue|total|left|remaining|share|rate")
)
GIVEN = Meaning(having("cost|price|msrp|rrp|size|weight|volume|area|length|pack"))
"""What other figures are worked out from."""
