-- A matter is announced once for each run in which it opened. A row here says that this notice has arrived.
CREATE TABLE notices (matter INTEGER, opened_in INTEGER, delivered_in INTEGER);

-- Each UTC day on which a buoy has fixes, and when its weather was last fetched. Kept only if weather is fetched.
CREATE TABLE weather_days (
    buoy VARCHAR, day DATE, lat DOUBLE, lon DOUBLE, last_fix TIMESTAMPTZ, last_reading BIGINT, fetched TIMESTAMPTZ
);
INSERT INTO weather_days BY NAME
SELECT buoy, make_timestamp(epoch_us(time))::DATE AS day, max(started) AS fetched
FROM buoy_weather JOIN files USING (file_id) JOIN runs USING (run_id) WHERE path = 'Open-Meteo' GROUP BY ALL;

-- Where the rows of each name and span stand in flags.csv. `stamp` is the size and time that the file then had.
CREATE TABLE written_flags (kind VARCHAR, stamp VARCHAR, digest UBIGINT, start BIGINT, size BIGINT);
