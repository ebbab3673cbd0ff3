-- Views for BI tools, in SQL that all databases share. A flag is compared with '1', since not all have booleans.
-- Shelfcast creates them with its result tables, and redefines them in place: new columns go last, and old ones keep
-- their names and types.

DROP VIEW IF EXISTS shelfcast_weekly_accuracy;
DROP VIEW IF EXISTS shelfcast_latest_drift;
DROP VIEW IF EXISTS shelfcast_realised_accuracy;
DROP VIEW IF EXISTS shelfcast_live_holdout;
DROP VIEW IF EXISTS shelfcast_live_metrics;
DROP VIEW IF EXISTS shelfcast_status;

-- Each model's last run: is anything held back, failed or rolled back?
CREATE VIEW shelfcast_status AS
SELECT run.model, run.status, run.version, run.challenger, run.rolled_back, run.finished_at, run.message
FROM shelfcast_runs run
WHERE run.started_at = (SELECT MAX(started_at) FROM shelfcast_runs WHERE model = run.model);

-- The validation figures of each model's live version, beside the naive baseline's.
CREATE VIEW shelfcast_live_metrics AS
SELECT figure.model, figure.version, figure.metric, figure.value, figure.baseline
FROM shelfcast_metrics figure
JOIN shelfcast_status latest ON latest.model = figure.model AND latest.version = figure.version;

-- The live version's predictions for rows that it had not seen, and on which side of the range each actual fell.
CREATE VIEW shelfcast_live_holdout AS
SELECT held.model, held.version, held.id, held.actual, held.sold_out, held.baseline,
       held.prediction, held.expected, held.low, held.high,
       CASE WHEN held.actual > held.high THEN 'above'
            WHEN held.sold_out = '1' THEN NULL
            WHEN held.actual < held.low THEN 'below'
            WHEN held.actual <= held.high THEN 'inside' END AS side
FROM shelfcast_holdout held
JOIN shelfcast_status latest ON latest.model = held.model AND latest.version = held.version;

-- How right the forecasts from before launch were. A sell-out hides its demand, so it only counts as a miss
-- by as much as it sold beyond the forecast. It is outside its range if it passed the top, and otherwise not counted.
CREATE VIEW shelfcast_realised_accuracy AS
SELECT model,
       COUNT(*) AS products,
       SUM(CASE WHEN sold_out = '1' THEN 1 ELSE 0 END) AS sold_out,
       SUM(expected) AS expected_units,
       SUM(actual) AS actual_units,
       SUM(CASE WHEN sold_out = '1' AND prediction > actual THEN 0 ELSE ABS(prediction - actual) END)
           / NULLIF(SUM(actual), 0) AS wape,
       SUM(CASE WHEN sold_out = '1' AND baseline > actual THEN 0 ELSE ABS(baseline - actual) END)
           / NULLIF(SUM(actual), 0) AS baseline_wape,
       AVG(CASE WHEN actual > high THEN 0.0
                WHEN sold_out = '1' THEN NULL
                WHEN actual >= low THEN 1.0 ELSE 0.0 END) AS within_range
FROM shelfcast_launch_forecasts
WHERE actual IS NOT NULL
GROUP BY model;

-- How far each input had moved from the training data on the last good night.
CREATE VIEW shelfcast_latest_drift AS
SELECT drift.model, drift.input, drift.checked_at, drift.shift, drift.filled_before, drift.filled_now,
       CASE WHEN drift.shift >= 0.25 THEN 'large' WHEN drift.shift >= 0.1 THEN 'noticeable' ELSE 'none' END AS extent
FROM shelfcast_drift drift
JOIN shelfcast_status latest ON latest.model = drift.model AND latest.status <> 'removed'
WHERE drift.checked_at = (SELECT MAX(checked_at) FROM shelfcast_drift WHERE model = drift.model);

-- How right past weekly forecasts were, by how far ahead they were made. Sell-outs count as they do for launches.
-- The last two figures are of the weeks that a planner overrode: the planner's miss, and the model's.
CREATE VIEW shelfcast_weekly_accuracy AS
SELECT model, weeks_ahead,
       COUNT(*) AS forecasts,
       SUM(CASE WHEN sold_out = '1' THEN 1 ELSE 0 END) AS sold_out,
       SUM(expected) AS expected_units,
       SUM(actual) AS actual_units,
       SUM(miss) / NULLIF(SUM(actual), 0) AS wape,
       SUM(baseline_miss) / NULLIF(SUM(actual), 0) AS baseline_wape,
       AVG(CASE WHEN actual > high THEN 0.0
                WHEN sold_out = '1' THEN NULL
                WHEN actual >= low THEN 1.0 ELSE 0.0 END) AS within_range,
       SUM(override_miss) / NULLIF(SUM(CASE WHEN override IS NOT NULL THEN actual END), 0) AS override_wape,
       SUM(CASE WHEN override IS NOT NULL THEN miss END)
           / NULLIF(SUM(CASE WHEN override IS NOT NULL THEN actual END), 0) AS overridden_model_wape
FROM (SELECT model, weeks_ahead, sold_out, expected, low, high, override, actual,
             CASE WHEN sold_out = '1' AND prediction > actual THEN 0 ELSE ABS(prediction - actual) END AS miss,
             CASE WHEN sold_out = '1' AND baseline > actual THEN 0 ELSE ABS(baseline - actual) END AS baseline_miss,
             CASE WHEN sold_out = '1' AND override > actual THEN 0 ELSE ABS(override - actual) END AS override_miss
      FROM shelfcast_weekly_history
      WHERE actual IS NOT NULL) settled
GROUP BY model, weeks_ahead;
