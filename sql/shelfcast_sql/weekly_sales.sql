-- The inputs of a re-forecast, as `shelfcast run` fills them: a row for each product, to join to the catalog by sku.
-- A week counts from the launch, is net of returns, is never below 0, and is NULL until it has ended. Week 1
-- includes pre-orders. From a gap in the sales on, weeks are NULL: here, 3 days without a line after 14 that all have one.
--
-- Written for example_schema.sql with known_weeks = 3 and quiet_weeks = 12 and weeks = 6, on SQLite and PostgreSQL.
-- Its days are the database's: with a `timezone`, convert the times.
-- For your own tables, change the names in the first four queries, and give the last a line for each known week.

CREATE VIEW weekly_sales AS
WITH daily AS (
    SELECT sku, date(sold_at) AS day,
           SUM(CASE WHEN unit_price <= 0 THEN NULL ELSE quantity END) AS units,
           SUM(CASE WHEN unit_price <= 0 OR quantity <= 0 THEN NULL ELSE quantity END) AS gross
    FROM sales
    WHERE date(sold_at) <= CURRENT_DATE
    GROUP BY sku, date(sold_at)
),
first_receipts AS (
    SELECT sku, MIN(date(received_on)) AS day FROM receipts WHERE quantity > 0 GROUP BY sku
),
first_counts AS (
    SELECT sku, MIN(date(counted_on)) AS day FROM stock WHERE on_hand > 0 GROUP BY sku
),
products AS (
    SELECT sku, date(launched_on) AS planned FROM catalog
),

-- The two databases share no way to subtract dates, so each date gets a running number from its year, month and day.
dates AS (
    SELECT day, CAST(substr(CAST(day AS TEXT), 1, 4) AS INTEGER) * 12
                + CAST(substr(CAST(day AS TEXT), 6, 2) AS INTEGER) - 3 AS months_from_march,
           CAST(substr(CAST(day AS TEXT), 9, 2) AS INTEGER) AS day_of_month
    FROM (
        SELECT day FROM daily UNION SELECT day FROM first_receipts UNION SELECT day FROM first_counts
        UNION SELECT planned FROM products UNION SELECT CURRENT_DATE
    ) AS used
),
calendar AS (
    SELECT day, months_from_march / 12 * 365 + months_from_march / 48 - months_from_march / 1200
                + months_from_march / 4800 + (months_from_march % 12 * 153 + 2) / 5 + day_of_month AS number
    FROM dates
),
numbered AS (
    SELECT daily.*, calendar.number FROM daily JOIN calendar USING (day)
),
history AS (
    SELECT MIN(number) AS first_day,
           MAX(number) - CASE WHEN MAX(day) = CURRENT_DATE THEN 1 ELSE 0 END AS last_whole_day
    FROM numbered
),
trading_days AS (
    SELECT number, LEAD(number) OVER (ORDER BY number) AS next_number, LAG(number, 13) OVER (ORDER BY number) AS earlier
    FROM (SELECT DISTINCT number FROM numbered WHERE gross > 0) AS days
),
gaps AS MATERIALIZED (
    SELECT number + 1 AS first_day, next_number - 1 AS last_day
    FROM trading_days WHERE next_number - number > 3 AND number - earlier = 13
),
first_sales AS (
    SELECT sku, MIN(number) AS first_line, MIN(CASE WHEN gross > 0 THEN number END) AS number,
           MAX(CASE WHEN gross > 0 THEN number END) AS last_sale, COUNT(gross) AS days_with_sales
    FROM numbered WHERE units IS NOT NULL GROUP BY sku
),

-- After a trickle of pre-orders, sales take off when four weeks have days with a sale five times as often.
early_weeks AS (
    SELECT sku, (numbered.number - first_sales.number) / 7 AS week, MIN(day) AS day, COUNT(*) AS days
    FROM numbered JOIN first_sales USING (sku)
    WHERE gross > 0 AND numbered.number < first_sales.number + 112
    GROUP BY sku, (numbered.number - first_sales.number) / 7
),
take_offs AS (
    SELECT sku, COALESCE(MIN(CASE WHEN week BETWEEN 2 AND 12 AND days > 1
                                       AND days_after * week >= 20 * (days_before + 1) THEN day END), MIN(day)) AS day
    FROM (
        SELECT early_weeks.*, SUM(days) OVER (PARTITION BY sku ORDER BY week) - days AS days_before,
               SUM(days) OVER (PARTITION BY sku ORDER BY week RANGE BETWEEN CURRENT ROW AND 3 FOLLOWING) AS days_after
        FROM early_weeks
    ) AS paced
    GROUP BY sku
),
launches AS MATERIALIZED (
    SELECT products.sku, launch.day, launch.number, first_sales.number AS first_sale,
           CASE
               -- Old stock has no weeks. It was there in the first 12 weeks, or sold for a window before its receipt,
               WHEN planned IS NULL AND (launch.number < first_day + 84 OR first_line < first_day + 84
                    OR counted.number < first_day + 84 OR take_off.number + 42 <= launch.number) THEN 0
               -- or it sells so seldom that its first sale need not be its first,
               WHEN planned IS NULL AND NOT COALESCE(first_receipts.day <= first_sale.day, FALSE)
                    AND (first_sales.number - first_day) * (days_with_sales - 1) < 3 * (last_sale - first_sales.number)
                    THEN 0
               -- or it sold half a year before its date.
               WHEN planned IS NOT NULL AND first_sales.number + 182 < launch.number THEN 0
               WHEN launch.number >= first_day THEN (last_whole_day - launch.number + 1) / 7
           END AS weeks_ended
    FROM products
    CROSS JOIN history
    LEFT JOIN first_receipts ON first_receipts.sku = products.sku
    LEFT JOIN first_counts ON first_counts.sku = products.sku
    LEFT JOIN first_sales ON first_sales.sku = products.sku
    LEFT JOIN take_offs ON take_offs.sku = products.sku
    LEFT JOIN calendar AS counted ON counted.day = first_counts.day
    LEFT JOIN calendar AS first_sale ON first_sale.number = first_sales.number
    LEFT JOIN calendar AS take_off ON take_off.day = take_offs.day
    LEFT JOIN calendar AS launch ON launch.day = COALESCE(planned, first_receipts.day, take_offs.day)
),
known AS MATERIALIZED (
    -- The first week that shares three days with a gap is unknown, and so are those after it.
    SELECT launches.*, COALESCE((
        SELECT MIN(week) FROM (SELECT 1 AS week UNION SELECT 2 UNION SELECT 3) AS wanted CROSS JOIN gaps
        WHERE gaps.first_day <= launches.number + 7 * week - 3 AND gaps.last_day >= launches.number + 7 * week - 5
    ), weeks_ended + 1) AS first_hidden
    FROM launches
),
weeks AS MATERIALIZED (
    SELECT sku, week, SUM(units) AS units
    FROM (
        SELECT sku, units,
               CASE WHEN numbered.number < launches.number THEN 1
                    ELSE (numbered.number - launches.number) / 7 + 1 END AS week
        FROM numbered JOIN launches USING (sku)
        WHERE numbered.number >= launches.number OR numbered.number >= first_sale
    ) AS lines
    GROUP BY sku, week
    HAVING SUM(units) > 0
)
SELECT sku, known.day AS launched_on,
       CASE WHEN weeks_ended >= 1 AND first_hidden > 1 THEN SUM(CASE WHEN week = 1 THEN units ELSE 0 END) END AS units_week_1,
       CASE WHEN weeks_ended >= 2 AND first_hidden > 2 THEN SUM(CASE WHEN week = 2 THEN units ELSE 0 END) END AS units_week_2,
       CASE WHEN weeks_ended >= 3 AND first_hidden > 3 THEN SUM(CASE WHEN week = 3 THEN units ELSE 0 END) END AS units_week_3
FROM known LEFT JOIN weeks USING (sku)
GROUP BY sku, known.day, weeks_ended, first_hidden;
