-- What the site's own list calls them, such as a staff number. It is text: 0042 is not 42.
ALTER TABLE people ADD COLUMN external_id TEXT COLLATE NOCASE;
CREATE UNIQUE INDEX people_by_external_id ON people (external_id) WHERE external_id IS NOT NULL;
-- A spreadsheet drops leading zeros.
CREATE INDEX people_by_short_id ON people (lower(ltrim(external_id, '0')))
    WHERE external_id IS NOT NULL;

-- The folded name that they had before any renaming, which an old list may still use.
ALTER TABLE people ADD COLUMN first_folded_name TEXT;
CREATE INDEX people_by_first_name ON people (first_folded_name) WHERE first_folded_name IS NOT NULL;

-- Set while an import's suspension stands, and no other: an import lifts only its own.
ALTER TABLE people ADD COLUMN suspended_by TEXT CHECK (suspended_by IN ('column', 'sync'));
CREATE TRIGGER suspension_changed AFTER UPDATE OF terms ON people
WHEN json_extract(new.terms, '$.suspended') IS NOT json_extract(old.terms, '$.suspended')
BEGIN UPDATE people SET suspended_by = NULL WHERE id = new.id; END;

-- The folded name without its accents, where that differs. A search reads only the index.
ALTER TABLE people ADD COLUMN plain_name TEXT;
DROP INDEX people_by_name;
CREATE INDEX people_by_name ON people (folded_name, added, plain_name, external_id, id, terms);

-- The SHA-256 of each file that an import took. It outlives the photo, which so stays removed.
CREATE TABLE photo_files (
    person_id TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    digest TEXT NOT NULL,
    PRIMARY KEY (person_id, digest)
) WITHOUT ROWID;

-- Keyed hashes of what erased people were known by, in no order and with no link between them.
CREATE TABLE erased (mark BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE erased_key (key BLOB NOT NULL);
INSERT INTO erased_key VALUES (randomblob(32));
