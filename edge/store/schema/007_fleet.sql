-- On the operator's store: who holds a certificate.
CREATE TABLE fleet_members (
    id TEXT PRIMARY KEY,
    -- The name in the certificate. A gate's next board gets another, so the last one stays out.
    login TEXT NOT NULL,
    -- NULL for a viewer, who is given no key.
    public_key BLOB,
    -- JSON: each index's version when it was added.
    floors TEXT NOT NULL
);

-- On the operator's store: all that is left of a revoked person.
CREATE TABLE tombstones (id TEXT PRIMARY KEY, version INTEGER NOT NULL) WITHOUT ROWID;
CREATE TRIGGER person_revoked AFTER DELETE ON people
WHEN NOT old.from_fleet AND EXISTS (SELECT 1 FROM settings WHERE name = 'fleet_key')
BEGIN
    UPDATE revision SET number = number + 1;
    INSERT OR REPLACE INTO tombstones SELECT old.id, number FROM revision;
END;

-- The revision at which the groups or the holidays last changed.
ALTER TABLE revision ADD COLUMN rules INTEGER NOT NULL DEFAULT 0;
CREATE TRIGGER rules_changed AFTER INSERT ON settings WHEN new.name = 'rules'
BEGIN UPDATE revision SET number = number + 1, rules = number + 1; END;

-- On a terminal: the newest version of each index that it has applied.
CREATE TABLE fleet_indexes (bucket INTEGER PRIMARY KEY, version INTEGER NOT NULL);

-- On a terminal: what those indexes say.
CREATE TABLE fleet_people (
    bucket INTEGER NOT NULL,
    id TEXT NOT NULL,
    -- NULL is a tombstone.
    wanted INTEGER,
    held INTEGER NOT NULL DEFAULT -1,
    -- JSON, for one whose groups do not reach this terminal, and of whom nothing else is kept.
    passed_over TEXT,
    PRIMARY KEY (bucket, id)
) WITHOUT ROWID;
CREATE INDEX fleet_people_waiting ON fleet_people (id) WHERE held < wanted;

-- On a terminal: each command that it has heard, so that none is obeyed twice.
CREATE TABLE fleet_commands (id TEXT PRIMARY KEY, action TEXT NOT NULL, issued REAL NOT NULL);
