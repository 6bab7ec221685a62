-- Format 2: what was read. docs/archive.md describes each table.

ALTER TABLE buoy_readings ADD COLUMN source VARCHAR;
ALTER TABLE buoy_readings ADD COLUMN mmsi VARCHAR;
ALTER TABLE buoy_readings ADD COLUMN off_position DOUBLE;

ALTER TABLE dam_register ADD COLUMN other_names VARCHAR;
ALTER TABLE dam_register ADD COLUMN replaces VARCHAR;
ALTER TABLE dam_register ADD COLUMN retired TIMESTAMPTZ;
ALTER TABLE dam_register ADD COLUMN same_as VARCHAR;
ALTER TABLE dam_register ADD COLUMN dry_level DOUBLE;

ALTER TABLE buoy_moorings ADD COLUMN mmsi VARCHAR;
ALTER TABLE buoy_moorings ADD COLUMN radius DOUBLE;
ALTER TABLE buoy_moorings ADD COLUMN assigned_lat DOUBLE;
ALTER TABLE buoy_moorings ADD COLUMN assigned_lon DOUBLE;
ALTER TABLE buoy_moorings ADD COLUMN retired TIMESTAMPTZ;

CREATE TABLE buoy_service (file_id INTEGER, buoy VARCHAR, start TIMESTAMPTZ, "end" TIMESTAMPTZ, state VARCHAR);

-- A row of `files` is one version of a file. Versions belong together by `first_file_id`, whatever their paths.
CREATE TABLE versions AS
WITH sighted AS (
    SELECT s.file_id, time FROM sightings s JOIN (
        SELECT reading_id, time FROM dam_readings UNION ALL SELECT reading_id, time FROM dam_loads
        UNION ALL SELECT reading_id, time FROM buoy_readings UNION ALL SELECT reading_id, time FROM buoy_weather
    ) USING (reading_id)
), spans AS (SELECT file_id, min(time) AS earliest, max(time) AS latest FROM sighted GROUP BY ALL)
SELECT f.*, CASE WHEN problem IS NULL THEN min(file_id) OVER same_file END AS first_file_id, 1 AS readers_version,
       min(earliest) OVER same_file AS first_time, max(latest) OVER same_file AS last_time,
       NULL::VARCHAR AS checksum, false AS held, NULL::INTEGER AS withdrawal_id
FROM files f LEFT JOIN spans USING (file_id)
WINDOW same_file AS (
    PARTITION BY role, path, problem IS NULL, options ->> 'sheet', options ->> 'only', options ->> '$.map.value'
    ORDER BY file_id
)
ORDER BY file_id;
DROP TABLE files;
ALTER TABLE versions RENAME TO files;

-- Format 1 did not note where a file's rows stood in its last version. That is known of the rows which that version
-- added, and of all rows if no two versions used the same line, as in a file that only grew.
CREATE TABLE placed AS
WITH lines AS (
    SELECT DISTINCT first_file_id, file_id, sheet, line FROM sightings JOIN files USING (file_id) WHERE withdrawn_by IS NULL
), shifted AS (
    SELECT first_file_id FROM lines GROUP BY first_file_id, sheet, line HAVING count(*) > 1
), unknown AS (
    SELECT file_id FROM files SEMI JOIN shifted USING (first_file_id)
    QUALIFY file_id < max(file_id) OVER (PARTITION BY first_file_id)
)
SELECT *, CASE WHEN file_id NOT IN (FROM unknown) THEN line END AS last_line, NULL::INTEGER AS withdrawal_id
FROM sightings ORDER BY file_id, reading_id;
DROP TABLE sightings;
ALTER TABLE placed RENAME TO sightings;

CREATE TABLE successors (reading_id BIGINT, successor_id BIGINT, run_id INTEGER);
INSERT INTO successors
WITH readings AS (
    SELECT reading_id, 'dam' AS kind, point AS name, time FROM dam_readings
    UNION ALL SELECT reading_id, 'buoy', buoy, time FROM buoy_readings
)
SELECT old.reading_id, max(new.reading_id), s.run_id
FROM superseded s JOIN readings old USING (reading_id)
JOIN (FROM readings ANTI JOIN superseded USING (reading_id)) new USING (kind, name, time)
WHERE new.reading_id > old.reading_id GROUP BY ALL;

CREATE TABLE renamed (run_id INTEGER, role VARCHAR, name VARCHAR, new_name VARCHAR);

CREATE TABLE withdrawals (
    withdrawal_id INTEGER, run_id INTEGER, first_file_id INTEGER, path VARCHAR, names VARCHAR[], start TIMESTAMPTZ,
    "end" TIMESTAMPTZ, lines BIGINT[], since_run INTEGER, readings BIGINT, undoes INTEGER, who VARCHAR, why VARCHAR,
    decided TIMESTAMPTZ
);
CREATE VIEW standing_withdrawals AS
FROM withdrawals WHERE undoes IS NULL AND withdrawal_id NOT IN (SELECT undoes FROM withdrawals WHERE undoes IS NOT NULL);
CREATE TABLE restored_sightings (withdrawal_id INTEGER, reading_id BIGINT, file_id INTEGER, withdrawn_by INTEGER);
CREATE TABLE file_stamps (path VARCHAR, stamp VARCHAR, sha256 VARCHAR);

CREATE TABLE file_units (file_id INTEGER, name VARCHAR, unit VARCHAR);

-- The unit of the file that has a name's latest readings.
CREATE VIEW units AS
SELECT role, name, arg_max(unit, (last_time, file_id)) AS unit
FROM file_units JOIN files USING (file_id) WHERE withdrawal_id IS NULL GROUP BY ALL;

CREATE VIEW registers AS
SELECT role, max(file_id) AS file_id FROM files
WHERE role IN ('register', 'moorings', 'service') AND problem IS NULL AND withdrawal_id IS NULL GROUP BY ALL;
