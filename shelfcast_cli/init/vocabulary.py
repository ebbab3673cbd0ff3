"""What retailers call things. Each pattern is for `is_named`; in a tuple, the likelier ones come first."""

_PRODUCT = "product|prod|item|article|variant|stock|sku|style|listing"

# Tables
CATALOG = (
    r"(.*_)?(product|variant|catalog(ue)?|article|sku)(s|s?_(master|dim|list|data|dataset|export))?",
    r"(.*_)?(item|style|listing|merchandise|assortment|goods)(s|s?_(master|dim|list|data|dataset|export))?",
)
SALES = (
    r"(.*_)?(sale|(order|invoice|transaction)s?_?(line|item|detail|product)|line_?item)s?(_.*)?",
    r"(.*_)?(order|transaction|invoice)s?(_.*)?",
)
RETURNS = r"(.*_)?(return|refund|credit)s?(_.*)?"
RECEIPTS = r"(.*_)?(receipts?|received|receiving|deliver(y|ies)|purchases?|po|inbound|intake|goods_in|restocks?)(_.*)?"
FROM_SUPPLIERS = r"(.*_)?(purchase_?orders?|po|supplier|vendor|goods|inbound)(_.*)?"
STOCK = r"(.*_)?(stocks?|inventory|inventories|on_hand)(_(level|snapshot|count|daily|history|balance|on_hand)s?)?"
REVIEWS = r"(.*_)?(review|rating|feedback)s?(_.*)?"
NO_TRADE = r"(.*_)?(cart|basket|checkout|wishlist|quote|forecast|plan|budget|transfer|adjustment|fulfill?ment)s?(_.*)?"

# Columns
OWN_ID = (r"id", r"(.*_)?(sku|asin)", r".*(id|code|key|no|number|ref)")
PRODUCT_CODE = rf"(.*_)?({_PRODUCT})(_?(id|code|key|no|number|ref))?|code|asin|ean|upc|barcode"
CUSTOMER = r"(customer|client|user|buyer|reviewer|author)(_.*|id)?|(.*_)?email|nickname|profile_name"
TITLE = (rf"(({_PRODUCT})_?)?(title|name)", rf"(({_PRODUCT})_?)?(description|desc)")
CATEGORY = (r"(product_)?(category|department|brand|vendor|type)(_name)?",)
STYLE = (r"(style|parent|model|design)(_?(id|code|no|number|sku))?",)
LOCATION = (r"(location|store|warehouse|site|shop|branch|outlet)(_?(id|code|key|no|name))?",)
UNITS = (r"qty|quantity|units", r"(.*_)?(qty|quantity|units)(_sold|_ordered)?|(order|sales?)(qty|quantity)")
RECEIVED = (r"(qty|quantity|units)_(received|delivered)|(received|delivered)(_qty|_quantity|_units)?", *UNITS)
ON_HAND = (
    r"(.*_)?(on_?hand|in_?stock)(_.*)?|unitsinstock|(variant_)?(inventory|stock)(_(quantity|qty|level|units|count))?"
)
UNITS_SOLD = (r"(units|qty|quantity)_sold|sold(_units|_qty|_quantity)?|sales_(units|qty|quantity)", r"units")
BUY = (r"buy(_qty|_quantity|_units)?|(qty|quantity|units)_(ordered|bought|planned)|planned_(buy|qty|quantity|units)",)
COST = r"(.*_)?(cost|cogs|margin|markup|wholesale|purchase|supplier_price)(_.*)?"
ANY_PRICE = r"(.*_)?(\w*price|msrp|rrp)(_.*)?"
PRICE = (
    r"(list|retail|regular|full|ticket)_?price|price|unit_?price",
    r"(?!.*(cost|purchase|wholesale|supplier|compare|total|extended|line_price))((.*_)?price(_each|_[a-z]{3})?|msrp|rrp)",
)
MARKDOWN = r"(.*_)?(compare_at|sale|current|discount(ed)?|markdown)_price"
STARS = (r"rating|stars|star_rating|overall", r"(.*_)?(rating|stars|score)")
REVIEW_TEXT = r"(review_?)?(text|body|comments?)|review"
AFTER_LAUNCH = (
    rf"{ON_HAND}|.*(on_?order|reorder|discontinued|sales_rank).*|(old_)?inventory_quantity|status|(is_)?active"
    r"|((avg|average|num|total|customer)_)?(reviews?|ratings?|stars)(_count)?"
)
AFTER_REVIEW = r"(.*_)?(helpful\w*|votes|likes|reply|response|sentiment)(_.*)?"

_WHEN = r"(_?(at|on|date|time|day|datetime|timestamp))?"
ANY_TIME = r"(?!.*(updated|modified|synced|loaded|cancel|deleted|required|closed|expir|birth)).*"
LAUNCHED = (rf"(date_)?(launch(ed)?|released?|introduced|published|on_sale|go_live){_WHEN}|available_(from|on)",)
SOLD = (
    rf"(sold|sales?|order(ed)?|invoice|transaction|placed|processed|(order_)?purchased?){_WHEN}",
    rf"created{_WHEN}|date|day",
    ANY_TIME,
)
DELIVERED = (rf"(date_)?(received|receipt|deliver(ed|y)|arriv(ed|al)){_WHEN}", r"(expected|due|eta).*", ANY_TIME)
COUNTED = (ANY_TIME, rf"(updated|modified){_WHEN}")
TIME_AS_NUMBER = r".*(date|day|time|timestamp|_at|_on)|date_(key|id)"
CANCELLED = rf"(is_)?(test|cancell?ed|void(ed)?){_WHEN}"
YES = r"y|yes|t|true|x|1"
STATUS = r"(order_|financial_|payment_)?(status|state)"
CANCELLED_STATUS = r"(wc_)?(cancell?ed|void(ed)?|failed)"
