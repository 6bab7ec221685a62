-- Format 2: the behaviour model of each point. docs/dam-behaviour.md describes the columns.

CREATE TABLE dam_behaviour (
    run_id INTEGER, point VARCHAR, time TIMESTAMPTZ, expected DOUBLE, band DOUBLE, base DOUBLE, level DOUBLE,
    temperature DOUBLE, rain DOUBLE, season DOUBLE, trend DOUBLE, witnesses DOUBLE
);
CREATE TABLE dam_models (
    run_id INTEGER, point VARCHAR, terms VARCHAR, witnesses VARCHAR, level_delay DOUBLE, temperature_delay DOUBLE,
    rain_delay DOUBLE, trend DOUBLE, scale DOUBLE, explained DOUBLE
);
