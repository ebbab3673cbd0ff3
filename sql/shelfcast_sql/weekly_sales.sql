-- The inputs of a re-forecast, as `shelfcast run` fills them: a row for each product, to join to the catalog by sku.
-- A week counts from the launch, is net of returns, is never below 0, and is NULL until it has ended.
--
-- Written for example_schema.sql with known_weeks = 3 and quiet_weeks = 12 and weeks = 6, on SQLite and PostgreSQL.
-- For your own tables, change the names in the first three queries, and give the last a line for each known week.

CREATE VIEW weekly_sales AS
WITH daily AS (
    SELECT sku, date(sold_at) AS day,
           SUM(CASE WHEN unit_price <= 0 THEN NULL ELSE quantity END) AS units,
           MAX(CASE WHEN unit_price <= 0 THEN NULL ELSE quantity END) AS largest_line
    FROM sales
    WHERE date(sold_at) <= CURRENT_DATE
    GROUP BY sku, date(sold_at)
),
first_receipts AS (
    SELECT sku, MIN(date(received_on)) AS day FROM receipts WHERE quantity > 0 GROUP BY sku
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
        SELECT day FROM daily UNION SELECT day FROM first_receipts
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
first_sales AS (
    SELECT sku, MIN(CASE WHEN largest_line > 0 THEN day END) AS day,
           MIN(CASE WHEN largest_line > 0 THEN number END) AS number, MIN(number) AS first_line
    FROM numbered WHERE units IS NOT NULL GROUP BY sku
),
launches AS (
    SELECT products.sku, launch.day, launch.number,
           CASE
               -- Old stock has no weeks: it was there in the first 12 weeks, or sold for a window before its receipt.
               WHEN planned IS NULL AND (launch.number < first_day + 84 OR first_line < first_day + 84
                                         OR first_sales.number + 42 <= launch.number) THEN 0
               WHEN launch.number >= first_day THEN (last_whole_day - launch.number + 1) / 7
           END AS weeks_ended
    FROM products
    CROSS JOIN history
    LEFT JOIN first_receipts ON first_receipts.sku = products.sku
    LEFT JOIN first_sales ON first_sales.sku = products.sku
    LEFT JOIN calendar AS launch ON launch.day = COALESCE(planned, first_receipts.day, first_sales.day)
),
weeks AS (
    SELECT sku, (numbered.number - launches.number) / 7 + 1 AS week, SUM(units) AS units
    FROM numbered JOIN launches USING (sku)
    WHERE numbered.number >= launches.number
    GROUP BY sku, (numbered.number - launches.number) / 7 + 1
    HAVING SUM(units) > 0
)
SELECT sku, launches.day AS launched_on,
       CASE WHEN weeks_ended >= 1 THEN SUM(CASE WHEN week = 1 THEN units ELSE 0 END) END AS units_week_1,
       CASE WHEN weeks_ended >= 2 THEN SUM(CASE WHEN week = 2 THEN units ELSE 0 END) END AS units_week_2,
       CASE WHEN weeks_ended >= 3 THEN SUM(CASE WHEN week = 3 THEN units ELSE 0 END) END AS units_week_3
FROM launches LEFT JOIN weeks USING (sku)
GROUP BY sku, launches.day, weeks_ended;
