-- The newest of each person is in force.
CREATE TABLE consents (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    person_id TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    notice TEXT NOT NULL,
    purpose TEXT NOT NULL,
    given TEXT,
    until TEXT,
    recorded TEXT NOT NULL,
    recorded_by TEXT NOT NULL
);
CREATE INDEX consents_by_person ON consents (person_id);

-- Whether the database's files may still hold traces of someone: `erased` is ahead of `wiped`.
CREATE TABLE wipes (erased INTEGER NOT NULL, wiped INTEGER NOT NULL, steps INTEGER NOT NULL);
INSERT INTO wipes VALUES (0, 0, 0);
CREATE TRIGGER person_erased AFTER DELETE ON people
BEGIN UPDATE wipes SET erased = erased + 1; END;
CREATE TRIGGER photo_erased AFTER DELETE ON templates
BEGIN UPDATE wipes SET erased = erased + 1; END;

-- Apart from the events, which may be purged sooner.
CREATE TABLE activity (
    person_id TEXT PRIMARY KEY REFERENCES people (id) ON DELETE CASCADE,
    -- The last visit that a trusted clock stamped.
    last_seen TEXT,
    -- What retention counts from. NULL is not known, and the next purge starts the count.
    idle_since TEXT
) WITHOUT ROWID;
INSERT INTO activity (person_id, last_seen)
SELECT person_id, max(time) FROM events NOT INDEXED
WHERE person_id IS NOT NULL AND type = 'access' AND json_extract(details, '$.clock_trusted')
GROUP BY person_id;
CREATE TRIGGER person_active AFTER INSERT ON events
WHEN new.person_id IS NOT NULL AND (
    new.type = 'access'
    OR json_extract(new.details, '$.reason') IN ('person_added', 'photos_added', 'consent_recorded')
)
BEGIN
    INSERT INTO activity
    SELECT new.person_id, iif(new.type = 'access', time, NULL), time
    FROM (SELECT iif(json_extract(new.details, '$.clock_trusted'), new.time, NULL) AS time)
    WHERE true
    ON CONFLICT (person_id) DO UPDATE SET
        last_seen = coalesce(excluded.last_seen, last_seen),
        -- max() is NULL if either is, so a clock that is wrong or set back never shortens the count.
        idle_since = max(excluded.idle_since, idle_since);
END;

-- A summary of each block of 1,024 events, by which a search skips those that cannot match. Unlike
-- indexes, it serves every mix of filters in the log's order, however the clock has jumped.
CREATE TABLE event_spans (
    block INTEGER NOT NULL,
    day TEXT NOT NULL,
    type TEXT NOT NULL,
    reason TEXT NOT NULL,
    decision TEXT NOT NULL,
    trusted INTEGER NOT NULL,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    earliest TEXT NOT NULL,
    latest TEXT NOT NULL,
    PRIMARY KEY (block, day, type, reason, decision, trusted)
) WITHOUT ROWID;
CREATE VIEW event_facts AS
SELECT
    number >> 10 AS block,
    substr(time, 1, 10) AS day,
    type,
    coalesce(json_extract(details, '$.reason'), '') AS reason,
    coalesce(json_extract(details, '$.decision'), '') AS decision,
    coalesce(json_extract(details, '$.clock_trusted'), 0) AS trusted,
    number,
    time
FROM events;
INSERT INTO event_spans
SELECT block, day, type, reason, decision, trusted, min(number), max(number), min(time), max(time)
FROM event_facts GROUP BY block, day, type, reason, decision, trusted;
CREATE TRIGGER event_added AFTER INSERT ON events
BEGIN
    INSERT INTO event_spans
    SELECT block, day, type, reason, decision, trusted, number, number, time, time
    FROM event_facts WHERE number = new.number
    ON CONFLICT (block, day, type, reason, decision, trusted) DO UPDATE SET
        first = min(first, excluded.first),
        last = max(last, excluded.last),
        earliest = min(earliest, excluded.earliest),
        latest = max(latest, excluded.latest);
END;

CREATE INDEX waiting_overflow ON events (number)
    WHERE unsent AND type = 'fault' AND details LIKE '%"outbox_overflow"%';

-- One person may have years of events, each on another page. With these two, a search of theirs
-- reads few that it does not return.
DROP INDEX events_by_person;
CREATE INDEX events_by_person ON events (person_id, number, time) WHERE person_id IS NOT NULL;
CREATE INDEX other_events_by_person ON events (person_id) WHERE person_id IS NOT NULL AND NOT (
    type = 'access'
    AND json_extract(details, '$.reason') IS 'match'
    AND json_extract(details, '$.decision') IS 'granted'
);
