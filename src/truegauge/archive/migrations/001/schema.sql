-- Format 1. docs/archive.md describes each table.
-- No primary keys: on ten million rows one costs ten times the insert.
-- Views keep to what DuckDB 1.4 can read back, which `if()` is not.

CREATE TABLE truegauge (format_version INTEGER NOT NULL);

CREATE TABLE runs (
    run_id INTEGER, command VARCHAR, status VARCHAR, started TIMESTAMPTZ, finished TIMESTAMPTZ,
    version VARCHAR, settings JSON, flow_run_id VARCHAR, message VARCHAR
);
CREATE TABLE checks (
    run_id INTEGER, kind VARCHAR, whole BOOLEAN, settings JSON, changed_settings JSON, timezone VARCHAR,
    fingerprint VARCHAR, published TIMESTAMPTZ
);
CREATE TABLE subjects (kind VARCHAR, name VARCHAR, checked_in INTEGER, pending BOOLEAN);
CREATE TABLE validations (
    run_id INTEGER, kind VARCHAR, suite VARCHAR, expectation VARCHAR, invariant BOOLEAN,
    success BOOLEAN, observed VARCHAR
);

-- What was read.

CREATE TABLE files (
    file_id INTEGER, run_id INTEGER, role VARCHAR, path VARCHAR, sha256 VARCHAR, options JSON, problem VARCHAR,
    layout JSON, readings BIGINT, added BIGINT, repeated BIGINT, superseded BIGINT, set_aside BIGINT
);
CREATE TABLE rows_set_aside (file_id INTEGER, sheet VARCHAR, line BIGINT, reason VARCHAR, text VARCHAR);

CREATE TABLE dam_readings (
    reading_id BIGINT, point VARCHAR, time TIMESTAMPTZ, value DOUBLE, dry BOOLEAN, text VARCHAR,
    file_id INTEGER, sheet VARCHAR, line BIGINT
);
CREATE TABLE dam_loads (
    reading_id BIGINT, load VARCHAR, time TIMESTAMPTZ, value DOUBLE, text VARCHAR,
    file_id INTEGER, sheet VARCHAR, line BIGINT
);
CREATE TABLE buoy_readings (
    reading_id BIGINT, buoy VARCHAR, time TIMESTAMPTZ, lat DOUBLE, lon DOUBLE, wind_speed DOUBLE, wave_height DOUBLE,
    telemetry JSON, text VARCHAR, file_id INTEGER, sheet VARCHAR, line BIGINT
);
CREATE TABLE buoy_weather (
    reading_id BIGINT, buoy VARCHAR, time TIMESTAMPTZ, wind_speed DOUBLE, wave_height DOUBLE, text VARCHAR,
    file_id INTEGER, sheet VARCHAR, line BIGINT
);
CREATE TABLE sightings (reading_id BIGINT, file_id INTEGER, sheet VARCHAR, line BIGINT, withdrawn_by INTEGER);
CREATE TABLE superseded (reading_id BIGINT, run_id INTEGER);

CREATE TABLE dam_register (
    file_id INTEGER, point VARCHAR, line VARCHAR, kind VARCHAR, unit VARCHAR, range_min DOUBLE, range_max DOUBLE,
    least_error DOUBLE, action_min DOUBLE, action_max DOUBLE, reset TIMESTAMPTZ
);
CREATE TABLE buoy_moorings (
    file_id INTEGER, buoy VARCHAR, lat DOUBLE, lon DOUBLE, chain_length DOUBLE, depth DOUBLE, laid TIMESTAMPTZ
);

-- The stages, for recent runs.

CREATE TABLE dam_distances (
    run_id INTEGER, point VARCHAR, other VARCHAR, absolute DOUBLE, increment DOUBLE, growth_rate DOUBLE,
    comprehensive DOUBLE
);
CREATE TABLE dam_weights (run_id INTEGER, distance VARCHAR, weight DOUBLE);
CREATE TABLE dam_silhouettes (run_id INTEGER, c INTEGER, silhouette DOUBLE, chosen BOOLEAN);
CREATE TABLE dam_memberships (run_id INTEGER, point VARCHAR, zone INTEGER, membership DOUBLE);
CREATE TABLE dam_zones (run_id INTEGER, point VARCHAR, line VARCHAR, zone INTEGER, membership DOUBLE, unit VARCHAR);
CREATE TABLE dam_witnesses (run_id INTEGER, point VARCHAR, witness VARCHAR, gain DOUBLE, correlation DOUBLE);
CREATE TABLE dam_reachability (
    run_id INTEGER, reading_id BIGINT, position BIGINT, own DOUBLE, corrected DOUBLE, reachability DOUBLE,
    candidate BOOLEAN
);
CREATE TABLE dam_lof (run_id INTEGER, reading_id BIGINT, lof DOUBLE, confirmed BOOLEAN);
CREATE TABLE dam_verdicts (run_id INTEGER, reading_id BIGINT, verdict VARCHAR, witnesses VARCHAR);

CREATE TABLE buoy_neighbourhoods (
    run_id INTEGER, buoy VARCHAR, reading_id BIGINT, epsilon DOUBLE, core BOOLEAN, noise BOOLEAN
);
CREATE TABLE buoy_cadences (run_id INTEGER, buoy VARCHAR, last TIMESTAMPTZ, cadence DOUBLE);
CREATE TABLE buoy_offsets (
    run_id INTEGER, buoy VARCHAR, station INTEGER, start TIMESTAMPTZ, "end" TIMESTAMPTZ, fixes BIGINT,
    south DOUBLE, north DOUBLE, west DOUBLE, east DOUBLE, span_north_south DOUBLE, span_east_west DOUBLE,
    centre_lat DOUBLE, centre_lon DOUBLE, envelope_share DOUBLE, envelope_area DOUBLE,
    sinker_lat DOUBLE, sinker_lon DOUBLE, watch_radius DOUBLE, offset_distance DOUBLE, offset_bearing DOUBLE
);
CREATE TABLE buoy_envelopes (run_id INTEGER, buoy VARCHAR, station INTEGER, vertex INTEGER, lat DOUBLE, lon DOUBLE);
CREATE TABLE buoy_frequency (
    run_id INTEGER, buoy VARCHAR, station INTEGER, lat DOUBLE, lon DOUBLE, cell DOUBLE, fixes BIGINT
);

-- What is current.

CREATE TABLE dam_results (
    reading_id BIGINT, point VARCHAR, time TIMESTAMPTZ, sequence BIGINT, flag TINYINT, reason VARCHAR,
    explanation VARCHAR, expected DOUBLE, deviation DOUBLE, reachability DOUBLE, lof DOUBLE, witnesses VARCHAR
);
CREATE TABLE buoy_results (
    reading_id BIGINT, buoy VARCHAR, time TIMESTAMPTZ, sequence BIGINT, flag TINYINT, reason VARCHAR,
    explanation VARCHAR, station INTEGER, distance DOUBLE, jump DOUBLE, epsilon DOUBLE,
    wind_used DOUBLE, wave_used DOUBLE
);
CREATE TABLE dam_events (
    point VARCHAR, kind VARCHAR, start TIMESTAMPTZ, "end" TIMESTAMPTZ, size DOUBLE, ongoing BOOLEAN,
    explanation VARCHAR
);
CREATE TABLE buoy_events (
    buoy VARCHAR, kind VARCHAR, start TIMESTAMPTZ, "end" TIMESTAMPTZ, size DOUBLE, ongoing BOOLEAN,
    explanation VARCHAR, speed DOUBLE, heading DOUBLE, lat DOUBLE, lon DOUBLE, from_lat DOUBLE, from_lon DOUBLE,
    wind_speed DOUBLE, wave_height DOUBLE
);
CREATE TABLE flag_history (
    run_id INTEGER, kind VARCHAR, reading_id BIGINT, previous TINYINT, flag TINYINT, reason VARCHAR,
    explanation VARCHAR
);

-- What people decided.

CREATE TABLE decisions (
    decision_id INTEGER, run_id INTEGER, kind VARCHAR, name VARCHAR, start TIMESTAMPTZ, "end" TIMESTAMPTZ,
    decision VARCHAR, undoes INTEGER, who VARCHAR, why VARCHAR, decided TIMESTAMPTZ
);
CREATE TABLE decided_readings (decision_id INTEGER, reading_id BIGINT);

CREATE VIEW standing_decisions AS
SELECT d.*, r.reading_id, s.reading_id IS NOT NULL AS superseded
FROM decisions d JOIN decided_readings r USING (decision_id) LEFT JOIN superseded s ON s.reading_id = r.reading_id
WHERE decision_id NOT IN (SELECT undoes FROM decisions WHERE undoes IS NOT NULL)
QUALIFY row_number() OVER (PARTITION BY r.reading_id ORDER BY decision_id DESC) = 1;

-- A decision holds for the value that it was about. A later version with another value goes back to review,
-- and so does a second value at that time which would pass beside an accepted one.
CREATE VIEW overrides AS
WITH versions AS (
    SELECT new.reading_id AS target, new.file_id, d.*, new.value IS NOT DISTINCT FROM old.value AS same
    FROM standing_decisions d JOIN dam_readings old USING (reading_id)
    JOIN dam_readings new ON new.point = old.point AND new.time = old.time
    UNION ALL
    SELECT new.reading_id, new.file_id, d.*,
           new.lat IS NOT DISTINCT FROM old.lat AND new.lon IS NOT DISTINCT FROM old.lon
    FROM standing_decisions d JOIN buoy_readings old USING (reading_id)
    JOIN buoy_readings new ON new.buoy = old.buoy AND new.time = old.time
)
SELECT target AS reading_id,
       CASE WHEN same THEN v.decision_id END AS decision_id,
       CASE WHEN NOT same THEN 3 WHEN decision = 'accept' THEN 1 ELSE 4 END::TINYINT AS flag,
       CASE WHEN same THEN decision || 'ed-on-review' WHEN superseded THEN 'decision-reopened'
            ELSE 'conflicts-with-decision' END AS reason,
       CASE WHEN same THEN upper(decision[1]) || decision[2:] || 'ed by ' || who || ': ' || why
            WHEN superseded THEN 'The value has changed since ' || who || ' ' || decision || 'ed it.'
            ELSE 'Another value at the same time was accepted by ' || who || '.' END AS explanation,
       NOT (same OR superseded) AS only_if_passed
FROM (SELECT v.*, f.run_id > v.run_id AS later FROM versions v JOIN files f USING (file_id)) v
WHERE same OR (superseded AND later) OR (NOT superseded AND decision = 'accept')
QUALIFY row_number() OVER (PARTITION BY target ORDER BY same DESC, superseded DESC, v.decision_id DESC) = 1;

CREATE VIEW dam_current AS
SELECT r.* REPLACE (
           coalesce(o.flag, r.flag) AS flag, coalesce(o.reason, r.reason) AS reason,
           coalesce(o.explanation, r.explanation) AS explanation
       ), r.flag AS detected_flag, o.decision_id
FROM dam_results r LEFT JOIN overrides o ON o.reading_id = r.reading_id AND (r.flag = 1 OR NOT o.only_if_passed);

CREATE VIEW buoy_current AS
SELECT r.* REPLACE (
           coalesce(o.flag, r.flag) AS flag, coalesce(o.reason, r.reason) AS reason,
           coalesce(o.explanation, r.explanation) AS explanation
       ), r.flag AS detected_flag, o.decision_id
FROM buoy_results r LEFT JOIN overrides o ON o.reading_id = r.reading_id AND (r.flag = 1 OR NOT o.only_if_passed);

CREATE VIEW dam_flags AS
SELECT c.point, c.time, value, flag, reason, explanation, expected, deviation, reachability, lof, witnesses, text
FROM dam_current c JOIN dam_readings USING (reading_id);

CREATE VIEW buoy_flags AS
SELECT c.buoy, c.time, lat, lon, flag, reason, explanation, station, distance, jump, epsilon,
       wind_speed, wave_height, wind_used, wave_used, telemetry, text
FROM buoy_current c JOIN buoy_readings USING (reading_id);

-- An episode is a run of readings that await review for one reason. Two kept readings between do not end it.
CREATE VIEW episode_readings AS
WITH waiting AS (
    SELECT 'dam' AS kind, point AS name, reading_id, time, sequence, reason, explanation FROM dam_current WHERE flag = 3
    UNION ALL
    SELECT 'buoy', buoy, reading_id, time, sequence, reason, explanation FROM buoy_current WHERE flag = 3
), marked AS (
    SELECT *, coalesce(sequence - lag(sequence) OVER alike > 3, true) AS opens
    FROM waiting WINDOW alike AS (PARTITION BY kind, name, reason ORDER BY time, reading_id)
)
SELECT last_value(CASE WHEN opens THEN reading_id END IGNORE NULLS) OVER alike AS episode, * EXCLUDE (opens)
FROM marked WINDOW alike AS (PARTITION BY kind, name, reason ORDER BY time, reading_id);

CREATE VIEW episodes AS
SELECT episode, kind, name, reason, min(time) AS start, max(time) AS "end", count(*) AS readings,
       arg_max(explanation, (time, reading_id)) AS explanation
FROM episode_readings GROUP BY ALL;
