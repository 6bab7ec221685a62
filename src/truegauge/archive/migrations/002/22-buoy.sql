-- What a tender needs in an event, each buoy's latest position, its feeds and its planned work.

ALTER TABLE buoy_events ADD COLUMN knots DOUBLE;
ALTER TABLE buoy_events ADD COLUMN position VARCHAR;
ALTER TABLE buoy_events ADD COLUMN position_time TIMESTAMPTZ;
ALTER TABLE buoy_events ADD COLUMN other VARCHAR;
UPDATE buoy_events SET knots = speed * 3600 / 1852;

ALTER TABLE buoy_cadences ADD COLUMN first TIMESTAMPTZ;
ALTER TABLE buoy_cadences ADD COLUMN position_time TIMESTAMPTZ;
ALTER TABLE buoy_cadences ADD COLUMN lat DOUBLE;
ALTER TABLE buoy_cadences ADD COLUMN lon DOUBLE;
ALTER TABLE buoy_cadences ADD COLUMN watch_lat DOUBLE;
ALTER TABLE buoy_cadences ADD COLUMN watch_lon DOUBLE;
ALTER TABLE buoy_cadences ADD COLUMN watch_radius DOUBLE;
DELETE FROM buoy_cadences WHERE last IS NULL;
UPDATE buoy_cadences c SET first = (SELECT min(time) FROM buoy_results r WHERE r.buoy = c.buoy AND flag <> 3);
UPDATE buoy_cadences SET first = last WHERE first IS NULL;

ALTER TABLE buoy_neighbourhoods ADD COLUMN cluster INTEGER;
CREATE TABLE buoy_feeds (run_id INTEGER, buoy VARCHAR, source VARCHAR, fixes BIGINT, accuracy DOUBLE);
CREATE TABLE buoy_planned (run_id INTEGER, buoy VARCHAR, start TIMESTAMPTZ, "end" TIMESTAMPTZ, state VARCHAR);

ALTER TABLE buoy_events ADD COLUMN channel VARCHAR;
UPDATE buoy_events SET channel = nullif(regexp_extract(explanation, '^Telemetry ''(.*)'' was ', 1), '')
WHERE kind = 'limit-exceeded';

-- What lets a run judge only the blocks that have changed.
CREATE TABLE buoy_blocks (buoy VARCHAR, content VARCHAR, fingerprint VARCHAR, summary VARCHAR, sample BLOB);
