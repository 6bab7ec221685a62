"""How the new versions of files differ from what the same files gave before.

This fills the table `fates`, with a row for each row of `earlier`. Its `position` is that of the incoming row that is
the same row of the file, and its `fate` is one of:

- `kept`: the file gives it unchanged.
- `moved`: the file gives the same measurement under another name or time, or with other telemetry.
- `corrected`: the file gives another value.
- `removed`: its row was taken out of the file.
- `dropped`: it has left a rolling file, or the file is incomplete. It stays current.
- `carried`: it has dropped out, and must take the file's new name or time zone.
"""

from truegauge.archive.store import Archive

STAYS = "fate IN ('kept', 'dropped')"


def compare(archive: Archive) -> None:
    archive.execute("""
        CREATE OR REPLACE TEMP TABLE fates AS
        SELECT e.*, i.position, i.sheet AS new_sheet, i.line AS new_line,
               CASE WHEN e.name = stored_name AND e.time = stored_time THEN if(i.position IS NULL, 'dropped', 'kept')
                    ELSE if(i.position IS NULL, 'carried', 'moved') END AS fate
        FROM earlier e LEFT JOIN incoming i USING (file_id, name, time, content)""")
    archive.execute("""
        CREATE OR REPLACE TEMP VIEW missing AS FROM fates WHERE position IS NULL AND fate <> 'removed';
        CREATE OR REPLACE TEMP VIEW found AS FROM fates WHERE position IS NOT NULL;
        CREATE OR REPLACE TEMP VIEW fresh AS FROM incoming ANTI JOIN found USING (position)""")
    if not archive.value("FROM missing LIMIT 1"):
        return
    _pair(archive, "missing", _AT_THE_SAME_TIME)
    _pair(archive, f"({_BETWEEN_NEIGHBOURS})", _ON_THE_SAME_LINE)
    _find_removed(archive)
    _pair(archive, "(FROM fates WHERE fate = 'removed')", _SORTED_ELSEWHERE)


_AT_THE_SAME_TIME = """m.name = f.name AND m.time = f.time
    AND (m.sender = f.sender OR m.file_id IN (SELECT file_id FROM versions WHERE reread))"""

# The line on which a missing row would stand now, counted from the row above it and from the row below.
_ANCHORS = "SELECT DISTINCT file_id, sheet, line, new_line FROM found WHERE line IS NOT NULL AND sheet = new_sheet"
_BETWEEN_NEIGHBOURS = f"""
    SELECT DISTINCT m.*,
           unnest([m.line + above.new_line - above.line, m.line + below.new_line - below.line]) AS due_line,
           EXISTS (FROM found k WHERE k.file_id = m.file_id AND k.name = m.name) AS name_goes_on,
           coalesce(m.line = above.line, false) AS line_goes_on
    FROM (FROM missing WHERE line IS NOT NULL) m
    ASOF LEFT JOIN ({_ANCHORS}) above ON m.file_id = above.file_id AND m.sheet = above.sheet AND m.line >= above.line
    ASOF LEFT JOIN ({_ANCHORS}) below ON m.file_id = below.file_id AND m.sheet = below.sheet AND m.line <= below.line"""
# A row whose date or name was corrected. A table of each point's latest reading also changes dates in place.
_ON_THE_SAME_LINE = """m.sheet = f.sheet AND m.due_line = f.line AND m.measure = f.measure
    AND ((m.name = f.name AND m.name_goes_on) OR (m.time = f.time AND NOT m.line_goes_on))"""

_SORTED_ELSEWHERE = "m.name = f.name AND m.measure = f.measure AND NOT m.blank"


def _pair(archive: Archive, missing: str, condition: str) -> None:
    """Make the fresh row that meets the condition the successor of each missing one."""
    archive.execute(f"""
        UPDATE fates e SET position = p.position, new_sheet = p.sheet, new_line = p.line, fate = p.fate
        FROM (
            SELECT m.file_id, m.reading_id, f.position, f.sheet, f.line,
                   if(m.measure = f.measure, 'moved', 'corrected') AS fate
            FROM {missing} m JOIN fresh f ON m.file_id = f.file_id AND {condition}
            QUALIFY row_number() OVER (
                PARTITION BY m.file_id, m.reading_id ORDER BY m.measure <> f.measure, abs(m.line - f.line), f.position
            ) = 1
        ) p WHERE e.file_id = p.file_id AND e.reading_id = p.reading_id""")


def _find_removed(archive: Archive) -> None:
    """A file rolls by losing the oldest rows of each name, and an incomplete copy lacks its last lines.

    So a row was removed on purpose only if the file still has an older row of that name, and lines on both sides.
    """
    archive.execute("""
        UPDATE fates e SET fate = 'removed' FROM (
            SELECT m.file_id, m.reading_id
            FROM (FROM missing WHERE line IS NOT NULL) m JOIN versions v USING (file_id)
            LEFT JOIN (
                SELECT file_id, name, sheet, min(time) AS oldest, max(time) AS newest, min(line) AS first_of_name,
                       max(line) AS last_of_name
                FROM found GROUP BY ALL
            ) USING (file_id, name, sheet)
            LEFT JOIN (
                SELECT file_id, sheet, min(line) AS first_line, max(line) AS last_line, min(new_line) AS first_found,
                       max(new_line) AS last_found
                FROM found GROUP BY ALL
            ) USING (file_id, sheet)
            LEFT JOIN (SELECT file_id, sheet, min(line) AS top, max(line) AS bottom FROM incoming GROUP BY ALL)
            USING (file_id, sheet)
            WHERE m.time > oldest AND m.line BETWEEN first_of_name AND last_of_name
               OR m.time > newest AND (m.line >= first_line OR top < first_found)
                                  AND (m.line <= last_line OR bottom > last_found)
               OR m.time = newest AND m.time > oldest AND m.sender IN ( -- one of two values for the last time
                   SELECT k.sender FROM found k WHERE k.file_id = m.file_id AND k.name = m.name AND k.time = m.time)
               -- What the new options, or the new release, no longer take for a reading.
               OR v.reread AND (v.same_bytes OR m.line IN (
                   SELECT k.line FROM found k WHERE k.file_id = m.file_id AND k.sheet = m.sheet))
        ) r WHERE e.file_id = r.file_id AND e.reading_id = r.reading_id""")
