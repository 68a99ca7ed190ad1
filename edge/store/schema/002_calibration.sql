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
    -- JSON: how many decades each tail is raised by.
    rises TEXT NOT NULL,
    -- Which matching models its refit belongs to, if it ever had one.
    model TEXT,
    -- A sealed NumPy archive.
    refit BLOB
);

-- A refit bears traces of these people's faces, so it is erased with any of them.
CREATE TABLE refit_people (
    person_id TEXT NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    calibration_id INTEGER NOT NULL REFERENCES calibrations (id) ON DELETE CASCADE,
    PRIMARY KEY (person_id, calibration_id)
);
CREATE TRIGGER refit_person_removed AFTER DELETE ON refit_people
BEGIN UPDATE calibrations SET refit = NULL WHERE id = old.calibration_id; END;

CREATE TRIGGER calibration_added AFTER INSERT ON calibrations
BEGIN UPDATE revision SET number = number + 1; END;
CREATE TRIGGER calibration_removed AFTER DELETE ON calibrations
BEGIN UPDATE revision SET number = number + 1; END;
