CREATE TABLE shelfcast_predictions (model VARCHAR(64) NOT NULL, id VARCHAR(500) COLLATE utf8mb4_bin NOT NULL, version
    VARCHAR(64) NOT NULL, scored_at DATETIME(6) NOT NULL, weeks INTEGER, prediction DOUBLE, expected DOUBLE, low DOUBLE,
    high DOUBLE, p_flop DOUBLE, p_hit DOUBLE, recommended_buy DOUBLE, sell_through DOUBLE, p_sell_out DOUBLE, p_1
    DOUBLE, p_2 DOUBLE, p_3 DOUBLE, p_4 DOUBLE, p_5 DOUBLE, previous_prediction DOUBLE, PRIMARY KEY (model, id));
CREATE TABLE shelfcast_holdout (model VARCHAR(64) NOT NULL, version VARCHAR(64) NOT NULL, id VARCHAR(500) COLLATE
    utf8mb4_bin NOT NULL, sold_out BOOL NOT NULL, actual DOUBLE, baseline DOUBLE, prediction DOUBLE, expected DOUBLE,
    low DOUBLE, high DOUBLE, p_flop DOUBLE, p_hit DOUBLE, PRIMARY KEY (model, version, id));
CREATE TABLE shelfcast_runs (model VARCHAR(64) NOT NULL, started_at DATETIME(6) NOT NULL, finished_at DATETIME(6) NOT
    NULL, command VARCHAR(64) NOT NULL, status VARCHAR(64) NOT NULL, version VARCHAR(64), challenger VARCHAR(64),
    rolled_back BOOL NOT NULL, rows_scored INTEGER, message TEXT NOT NULL, PRIMARY KEY (model, started_at));
CREATE TABLE shelfcast_metrics (model VARCHAR(64) NOT NULL, version VARCHAR(64) NOT NULL, metric VARCHAR(64) NOT NULL,
    trained_at DATETIME(6) NOT NULL, value DOUBLE, baseline DOUBLE, PRIMARY KEY (model, version, metric));
CREATE TABLE shelfcast_launch_forecasts (model VARCHAR(64) NOT NULL, id VARCHAR(500) COLLATE utf8mb4_bin NOT NULL,
    version VARCHAR(64) NOT NULL, forecast_at DATETIME(6) NOT NULL, weeks INTEGER NOT NULL, launched_on DATE, settled_at
    DATETIME(6), sold_out BOOL, prediction DOUBLE, expected DOUBLE, low DOUBLE, high DOUBLE, recommended_buy DOUBLE,
    baseline DOUBLE, actual DOUBLE, PRIMARY KEY (model, id));
CREATE TABLE shelfcast_drift (model VARCHAR(64) NOT NULL, checked_at DATETIME(6) NOT NULL, input VARCHAR(500) COLLATE
    utf8mb4_bin NOT NULL, version VARCHAR(64) NOT NULL, products INTEGER NOT NULL, shift DOUBLE, filled_before DOUBLE,
    filled_now DOUBLE, PRIMARY KEY (model, checked_at, input));
