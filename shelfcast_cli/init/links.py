"""How one table refers to another."""

from shelfcast.columns import meanings
from shelfcast.columns.names import words_of
from shelfcast_cli.init.survey import Link, Table


def link(child: Table, parent: Table) -> Link | None:
    """By a declared foreign key, else by a name: `variant_id` for `product_variants.id`, or a key's own name."""
    if child is parent or child.name.schema != parent.name.schema:
        return _declared_link(child, parent)
    return _declared_link(child, parent) or _named_link(child, parent)


def product_link(child: Table, catalog: Table) -> Link | None:
    """As `link`, or else by the column whose codes or names are found in the catalog. Some always must be."""
    if child is catalog or not len(child.sample):
        return None
    named = None if catalog.layout else link(child, catalog)
    if named and (named.column in child.foreign_keys or share_matched(child, named)):
        return named
    columns = [*child.product_codes, child.title()]
    keys = [catalog.product_key, *([] if catalog.made_code else [*catalog.product_codes, catalog.key, catalog.title()])]
    links = [
        Link(column, catalog, key)
        for key in dict.fromkeys(keys)
        if key and catalog.is_unique(key)
        for column in columns
        if column and column not in child.foreign_keys
    ]
    mostly = (each for each in links if share_matched(child, each) > 1 / 2)
    # Serial numbers meet by chance, and SKUs do not. An old shop has sold many that it no longer lists.
    skus = (each for each in links if all(map(meanings.SKU.fits, (each.column, each.key))) or catalog.made_code)
    return next(mostly, None) or next((each for each in skus if share_matched(child, each)), None)


def share_matched(child: Table, found: Link) -> float:
    """The share of the child's different codes that the parent has."""
    codes = child.codes(found.column)
    return len(codes & found.parent.codes(found.key)) / max(len(codes), 1)


def _declared_link(child: Table, parent: Table) -> Link | None:
    for column, (table, key) in child.foreign_keys.items():
        keys = [name for name in parent.columns if name.casefold() == key.casefold()]
        if child is not parent and table.casefold() == parent.name.name.casefold() and keys:
            return Link(column, parent, keys[0])
    return None


def _named_link(child: Table, parent: Table) -> Link | None:
    whole_name = "".join(words_of(parent.name.name)[:-1]) + parent.noun
    last_two = "".join(words_of(parent.name.name)[-2:-1]) + parent.noun
    squeezed = {"".join(words_of(column)): column for column in child.columns if column not in child.foreign_keys}
    keys = dict.fromkeys([*parent.primary_key[:1], *parent.named(meanings.OWN_ID)])
    for key in keys:
        word = "".join(words_of(key))
        spellings = [whole_name + word, last_two + word, parent.noun + word, word + parent.noun]
        for spelling in spellings if word == "id" else [word, *spellings]:
            column = squeezed.get(spelling)
            if column and parent.is_unique(key) and child.sample[column].notna().any():
                return Link(column, parent, key)
    return None
