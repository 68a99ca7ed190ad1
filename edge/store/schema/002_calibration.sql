-- One person in both bands at one moment, kept from a grant if the operator opts in.
CREATE TABLE pairs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    person_id TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    -- Sealed PNGs of the aligned face.
    vis BLOB NOT NULL,
    nir BLOB NOT NULL
);
CREATE INDEX pairs_by_person ON pairs (person_id);

-- What each `nightgate calibrate` left. The newest is in force, and undoing it removes its row.
CREATE TABLE calibrations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- Which matching models its transform belongs to.
    model TEXT NOT NULL,
    -- A sealed NumPy archive.
    arrays BLOB NOT NULL
);
CREATE TRIGGER calibration_added AFTER INSERT ON calibrations
BEGIN UPDATE revision SET number = number + 1; END;
CREATE TRIGGER calibration_removed AFTER DELETE ON calibrations
BEGIN UPDATE revision SET number = number + 1; END;
