-- The tables of the demo shop, on SQLite and PostgreSQL. Yours may have any names: shelfcast.toml maps them.

CREATE TABLE catalog (
    sku            TEXT PRIMARY KEY,
    style          TEXT NOT NULL,           -- shared by the colours of one design
    title          TEXT NOT NULL,
    description    TEXT,
    brand          TEXT,
    category       TEXT NOT NULL,           -- a path, such as Home/Kitchen/Mugs
    details        TEXT,                    -- JSON
    photo          TEXT,                    -- a path from the settings file
    list_price     NUMERIC(10, 2),
    unit_cost      NUMERIC(10, 2),
    launched_on    DATE,                    -- in the future for next season's range
    qty_ordered    INTEGER,                 -- the planned buy
    supplier       TEXT,
    lead_weeks     INTEGER,
    pack           INTEGER,
    season_end     DATE,                    -- the last day on sale. NULL for a lasting product
    -- The last three would give a target away. Shelfcast finds them and leaves them out.
    price_with_tax NUMERIC(10, 2),
    sales_rank     INTEGER,
    review_count   INTEGER
);

-- Order lines. Not every code is a product: postage is sold too.
CREATE TABLE sales (
    line_id    INTEGER PRIMARY KEY,
    sku        TEXT NOT NULL,
    location   TEXT,
    sold_at    TIMESTAMP NOT NULL,
    quantity   INTEGER NOT NULL,            -- negative for a return
    unit_price NUMERIC(10, 2) NOT NULL      -- 0 for a write-off
);

-- Deliveries, with those that are still to come.
CREATE TABLE receipts (
    sku         TEXT NOT NULL REFERENCES catalog (sku),
    location    TEXT,
    received_on DATE NOT NULL,
    quantity    INTEGER NOT NULL
);

-- Counts at the end of a day. A location's latest count stands until its next one.
CREATE TABLE stock (
    sku        TEXT NOT NULL REFERENCES catalog (sku),
    location   TEXT NOT NULL,
    counted_on DATE NOT NULL,
    on_hand    INTEGER NOT NULL,
    PRIMARY KEY (sku, location, counted_on)
);

-- Past and coming weeks' offers, in all stores.
CREATE TABLE promotions (
    sku        TEXT NOT NULL REFERENCES catalog (sku),
    week       DATE NOT NULL,               -- its Monday
    price      NUMERIC(10, 2) NOT NULL,
    advertised INTEGER NOT NULL,
    PRIMARY KEY (sku, week)
);

CREATE TABLE reviews (
    review_id   INTEGER PRIMARY KEY,
    sku         TEXT NOT NULL REFERENCES catalog (sku),
    reviewed_on DATE NOT NULL,
    stars       INTEGER NOT NULL,
    review_text TEXT NOT NULL
);
