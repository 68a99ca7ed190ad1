CREATE TABLE people (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    -- The name without its letter case, which SQLite can fold only for ASCII.
    folded_name TEXT NOT NULL,
    added TEXT NOT NULL
);
CREATE INDEX people_by_name ON people (folded_name);

CREATE TABLE templates (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    person_id TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    band TEXT NOT NULL CHECK (band IN ('vis', 'nir')),
    -- Which models made the embedding.
    model TEXT NOT NULL,
    -- Sealed little-endian float32.
    embedding BLOB NOT NULL
);
CREATE INDEX templates_by_person ON templates (person_id);

-- Apart from the templates, so that loading the gallery does not read past every picture.
CREATE TABLE crops (
    template_id INTEGER PRIMARY KEY REFERENCES templates (id) ON DELETE CASCADE,
    -- A sealed PNG.
    picture BLOB NOT NULL
);

-- What `nightgate commission` left for each mode.
CREATE TABLE commissions (
    mode TEXT PRIMARY KEY CHECK (mode IN ('both', 'nir', 'vis')),
    -- Which liveness models the heads belong to.
    model TEXT NOT NULL,
    -- A sealed NumPy archive, with one array for each band.
    heads BLOB NOT NULL,
    passed INTEGER NOT NULL,
    -- A newer model that failed on the samples, so that it is not tried at every start.
    failed_model TEXT
);

-- One presentation each.
CREATE TABLE samples (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    mode TEXT NOT NULL REFERENCES commissions (mode) ON DELETE CASCADE,
    -- Sealed NumPy archives: one crop to recognise it by, and all of its frames.
    face BLOB NOT NULL,
    frames BLOB NOT NULL
);

-- Every enrolled person whom a sample may show. It is erased with any of them.
CREATE TABLE likenesses (
    person_id TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    sample_id INTEGER NOT NULL REFERENCES samples (id) ON DELETE CASCADE,
    PRIMARY KEY (person_id, sample_id)
);
CREATE TRIGGER person_removed BEFORE DELETE ON people
BEGIN
    DELETE FROM samples WHERE id IN (SELECT sample_id FROM likenesses WHERE person_id = old.id);
END;

-- Rises with each change to templates or commissions, so that a running daemon reloads them.
CREATE TABLE revision (number INTEGER NOT NULL);
INSERT INTO revision VALUES (0);
CREATE TRIGGER commission_added AFTER INSERT ON commissions
BEGIN UPDATE revision SET number = number + 1; END;
CREATE TRIGGER commission_removed AFTER DELETE ON commissions
BEGIN UPDATE revision SET number = number + 1; END;
CREATE TRIGGER template_added AFTER INSERT ON templates
BEGIN UPDATE revision SET number = number + 1; END;
CREATE TRIGGER template_removed AFTER DELETE ON templates
BEGIN UPDATE revision SET number = number + 1; END;

CREATE TABLE armed_modes (
    mode TEXT PRIMARY KEY CHECK (mode IN ('both', 'nir', 'vis')),
    how TEXT NOT NULL,
    since TEXT NOT NULL
);

-- The camera that each band had when the terminal last ran or was commissioned.
CREATE TABLE cameras (
    band TEXT PRIMARY KEY CHECK (band IN ('vis', 'nir')),
    identity TEXT NOT NULL
);

-- An event holds no name, only a reference, so erasing a person erases them from the log too.
CREATE TABLE events (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL,
    time TEXT NOT NULL,
    type TEXT NOT NULL,
    person_id TEXT REFERENCES people (id) ON DELETE SET NULL,
    details TEXT NOT NULL,
    unsent INTEGER NOT NULL
);
CREATE INDEX events_by_person ON events (person_id) WHERE person_id IS NOT NULL;
CREATE INDEX unsent_events ON events (number) WHERE unsent;
