-- Matters, decisions and corrections. docs/review.md describes each table.

ALTER TABLE decisions ADD COLUMN names VARCHAR[];
ALTER TABLE decisions ADD COLUMN matter INTEGER;
ALTER TABLE decisions ADD COLUMN "offset" DOUBLE;
ALTER TABLE decisions ADD COLUMN scale DOUBLE;
ALTER TABLE decisions ADD COLUMN drift DOUBLE;
ALTER TABLE decisions ADD COLUMN hold BOOLEAN;
ALTER TABLE decisions ADD COLUMN request VARCHAR;
UPDATE decisions SET names = [name];
ALTER TABLE decided_readings ADD COLUMN covered_in INTEGER;

CREATE TABLE matters (
    matter INTEGER, kind VARCHAR, name VARCHAR, names VARCHAR[], reason VARCHAR, start TIMESTAMPTZ, "end" TIMESTAMPTZ,
    size DOUBLE, explanation VARCHAR, readings BIGINT, waiting BIGINT, lasting BOOLEAN, state VARCHAR,
    urgency TINYINT, revision INTEGER, opened_in INTEGER, decision_id INTEGER, decision VARCHAR, who VARCHAR,
    why VARCHAR, decided TIMESTAMPTZ, note VARCHAR, found BOOLEAN, merged_into INTEGER, outline JSON
);
CREATE TABLE matter_parts (
    matter INTEGER, kind VARCHAR, name VARCHAR, reason VARCHAR, start TIMESTAMPTZ, "end" TIMESTAMPTZ, size DOUBLE,
    readings BIGINT, waiting BIGINT, lasting BOOLEAN, event BOOLEAN, explanation VARCHAR, channel VARCHAR
);
CREATE TABLE matter_readings (
    matter INTEGER, kind VARCHAR, name VARCHAR, reason VARCHAR, reading_id BIGINT, time TIMESTAMPTZ, run_id INTEGER
);
CREATE TABLE decided_matters (decision_id INTEGER, matter INTEGER, outline JSON);
CREATE TABLE matters_changed (kind VARCHAR, moment TIMESTAMPTZ);
CREATE TABLE alerts (kind VARCHAR, name VARCHAR, reason VARCHAR, start TIMESTAMPTZ, explanation VARCHAR);

CREATE VIEW standing AS
FROM decisions
WHERE undoes IS NULL AND decision_id NOT IN (SELECT undoes FROM decisions WHERE undoes IS NOT NULL);

CREATE OR REPLACE VIEW standing_decisions AS
SELECT d.*, r.reading_id, covered_in, r.reading_id IN (SELECT reading_id FROM superseded) AS superseded
FROM standing d JOIN decided_readings r USING (decision_id)
QUALIFY row_number() OVER (PARTITION BY r.reading_id ORDER BY decision_id DESC) = 1;

CREATE VIEW corrections AS
SELECT decision_id, run_id, name AS point, start, "end", "offset", scale, drift, hold, who, why, decided
FROM standing WHERE decision = 'correct';

-- The corrections, combined into spans that do not overlap, by the name that the readings came under.
-- A span was in force from `run_id` until `replaced_in`.
CREATE TABLE adjustments (
    run_id INTEGER, replaced_in INTEGER, point VARCHAR, start TIMESTAMPTZ, until TIMESTAMPTZ,
    scale DOUBLE, "offset" DOUBLE, drift DOUBLE
);

-- Twelve digits of the larger term are kept, so that 100.1 less 100 is 0.1.
CREATE VIEW dam_corrected_history AS
SELECT reading_id, point, time, run_id, replaced_in,
       round(scaled + added, (12 - log10(abs(scaled) + abs(added) + 1e-200))::INTEGER) AS corrected
FROM (
    SELECT reading_id, r.point, time, a.run_id, replaced_in, scale * value AS scaled,
           "offset" + drift * ((epoch_us(time) - epoch_us(start)) / 31557600e6) AS added
    FROM dam_readings r JOIN adjustments a ON a.point = r.point AND time >= start AND time < until
    WHERE abs(value) < 1e200
);
CREATE VIEW dam_corrected AS
SELECT reading_id, point, time, corrected FROM dam_corrected_history WHERE replaced_in IS NULL;

-- As a view, this read every reading at each use.
CREATE TEMP TABLE overridden AS
SELECT o.* EXCLUDE only_if_passed, r.kind, r.name
FROM overrides o JOIN (
    SELECT 'dam' AS kind, point AS name, reading_id, flag FROM dam_results
    UNION ALL SELECT 'buoy', buoy, reading_id, flag FROM buoy_results
) r USING (reading_id)
WHERE r.flag = 1 OR NOT o.only_if_passed;
DROP VIEW overrides;
CREATE TABLE overrides AS FROM overridden;
DROP TABLE overridden;

CREATE OR REPLACE VIEW dam_current AS
SELECT r.* REPLACE (
           coalesce(o.flag, r.flag) AS flag, coalesce(o.reason, r.reason) AS reason,
           coalesce(o.explanation, r.explanation) AS explanation
       ), r.flag AS detected_flag, o.decision_id
FROM dam_results r LEFT JOIN overrides o USING (reading_id);

CREATE OR REPLACE VIEW buoy_current AS
SELECT r.* REPLACE (
           coalesce(o.flag, r.flag) AS flag, coalesce(o.reason, r.reason) AS reason,
           coalesce(o.explanation, r.explanation) AS explanation
       ), r.flag AS detected_flag, o.decision_id
FROM buoy_results r LEFT JOIN overrides o USING (reading_id);

CREATE OR REPLACE VIEW dam_flags AS
SELECT c.point, c.time, r.value, flag, reason, explanation, expected, deviation, reachability, lof, witnesses, r.text,
       CASE WHEN flag <> 9 THEN coalesce(k.corrected, r.value) END AS corrected, coalesce(given.unit, u.unit) AS unit,
       r.dry, r.point AS read_as
FROM dam_current c JOIN dam_readings r USING (reading_id)
LEFT JOIN dam_corrected k ON k.reading_id = c.reading_id AND k.time = c.time
LEFT JOIN (SELECT point, max(unit) AS unit FROM dam_register SEMI JOIN registers USING (file_id) GROUP BY ALL) given
    ON given.point = c.point
LEFT JOIN (FROM units WHERE role = 'dam') u ON u.name = r.point;

CREATE OR REPLACE VIEW buoy_flags AS
SELECT c.buoy, c.time, r.lat, r.lon, flag, reason, explanation, station, distance, jump, epsilon,
       r.wind_speed, r.wave_height, wind_used, wave_used, r.telemetry, r.text, r.buoy AS read_as
FROM buoy_current c JOIN buoy_readings r USING (reading_id);

CREATE OR REPLACE VIEW episode_readings AS
SELECT matter AS episode, kind, name, reading_id, time, reason
FROM matter_readings WHERE reading_id NOT IN (SELECT reading_id FROM overrides WHERE decision_id IS NOT NULL);

CREATE OR REPLACE VIEW episodes AS
SELECT matter AS episode, kind, name, reason, start, "end", waiting AS readings, explanation
FROM matters WHERE state = 'open' AND waiting > 0;
