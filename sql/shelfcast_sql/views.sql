-- Views for BI tools, in SQL that SQLite, PostgreSQL and MariaDB share.
-- Shelfcast creates them with its result tables. Run this file to restore them.

DROP VIEW IF EXISTS shelfcast_latest_drift;
DROP VIEW IF EXISTS shelfcast_realised_accuracy;
DROP VIEW IF EXISTS shelfcast_live_holdout;
DROP VIEW IF EXISTS shelfcast_live_metrics;
DROP VIEW IF EXISTS shelfcast_status;

-- Each model's last run: is anything held back, failed or rolled back?
CREATE VIEW shelfcast_status AS
SELECT run.model, run.status, run.version, run.challenger, run.rolled_back, run.finished_at, run.message
FROM shelfcast_runs AS run
WHERE run.started_at = (SELECT MAX(started_at) FROM shelfcast_runs WHERE model = run.model);

-- The validation figures of each model's live version, beside the naive baseline's.
CREATE VIEW shelfcast_live_metrics AS
SELECT figure.model, figure.version, figure.metric, figure.value, figure.baseline
FROM shelfcast_metrics AS figure
JOIN shelfcast_status AS latest ON latest.model = figure.model AND latest.version = figure.version;

-- The live version's predictions for rows that it had not seen, and on which side of the range each actual fell.
CREATE VIEW shelfcast_live_holdout AS
SELECT held.model, held.version, held.id, held.actual, held.sold_out, held.baseline,
       held.prediction, held.expected, held.low, held.high,
       CASE WHEN held.actual > held.high THEN 'above'
            WHEN held.sold_out THEN NULL
            WHEN held.actual < held.low THEN 'below'
            WHEN held.actual <= held.high THEN 'inside' END AS side
FROM shelfcast_holdout AS held
JOIN shelfcast_status AS latest ON latest.model = held.model AND latest.version = held.version;

-- How right the forecasts from before launch were. A sell-out hides its demand, so it only counts as a miss
-- by as much as it sold beyond the forecast.
CREATE VIEW shelfcast_realised_accuracy AS
SELECT model,
       COUNT(*) AS products,
       SUM(CASE WHEN sold_out THEN 1 ELSE 0 END) AS sold_out,
       SUM(expected) AS expected_units,
       SUM(actual) AS actual_units,
       SUM(CASE WHEN sold_out AND prediction > actual THEN 0 ELSE ABS(prediction - actual) END)
           / NULLIF(SUM(actual), 0) AS wape,
       SUM(CASE WHEN sold_out AND baseline > actual THEN 0 ELSE ABS(baseline - actual) END)
           / NULLIF(SUM(actual), 0) AS baseline_wape,
       AVG(CASE WHEN actual <= high AND (sold_out OR actual >= low) THEN 1.0 ELSE 0.0 END) AS within_range
FROM shelfcast_launch_forecasts
WHERE actual IS NOT NULL
GROUP BY model;

-- How far each input had moved from the training data on the last good night.
CREATE VIEW shelfcast_latest_drift AS
SELECT drift.model, drift.input, drift.checked_at, drift.shift, drift.filled_before, drift.filled_now,
       CASE WHEN drift.shift >= 0.25 THEN 'large' WHEN drift.shift >= 0.1 THEN 'noticeable' ELSE 'none' END AS extent
FROM shelfcast_drift AS drift
WHERE drift.checked_at = (SELECT MAX(checked_at) FROM shelfcast_drift WHERE model = drift.model);
