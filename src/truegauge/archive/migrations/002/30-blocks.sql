-- Format 2: what lets a run check only what has changed. docs/architecture.md describes each table.

CREATE TABLE checked (kind VARCHAR, name VARCHAR, run_id INTEGER, fingerprint VARCHAR);
INSERT INTO checked SELECT kind, name, checked_in, NULL FROM subjects WHERE checked_in IS NOT NULL;

CREATE TABLE flag_counts (
    kind VARCHAR, name VARCHAR, span BIGINT, flag TINYINT, reason VARCHAR, readings BIGINT, unexplained BIGINT,
    first TIMESTAMPTZ, last TIMESTAMPTZ, sequence BIGINT, counted TIMESTAMPTZ
);

CREATE TABLE calendar (
    role VARCHAR, name VARCHAR, mmsi VARCHAR, day INTEGER, readings INTEGER, digest UBIGINT, last_reading BIGINT
);

CREATE TABLE dam_blocks (block INTEGER, content VARCHAR, fingerprint VARCHAR);
CREATE TABLE dam_days (point VARCHAR, time TIMESTAMPTZ, last TIMESTAMPTZ, value DOUBLE, readings INTEGER);
CREATE TABLE dam_block_events (
    block INTEGER, point VARCHAR, kind VARCHAR, start TIMESTAMPTZ, "end" TIMESTAMPTZ, size DOUBLE, ongoing BOOLEAN,
    explanation VARCHAR, rate DOUBLE
);
CREATE TABLE dam_marks (
    point VARCHAR, time TIMESTAMPTZ, flag TINYINT, reason VARCHAR, explanation VARCHAR, expected DOUBLE
);
CREATE TABLE dam_unmarked (
    reading_id BIGINT, point VARCHAR, time TIMESTAMPTZ, flag TINYINT, reason VARCHAR, explanation VARCHAR,
    expected DOUBLE
);

ALTER TABLE dam_events ADD COLUMN IF NOT EXISTS rate DOUBLE;

-- The value that was checked, so that a plot needs no join with the readings.
CREATE TABLE with_values AS
SELECT r.*, value AS checked FROM dam_results r JOIN dam_readings USING (reading_id) ORDER BY r.point, r.time;
DROP TABLE dam_results;
ALTER TABLE with_values RENAME TO dam_results;
