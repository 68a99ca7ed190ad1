-- JSON: groups, card, dates and the like. NULL is unlimited access.
ALTER TABLE people ADD COLUMN terms TEXT;
ALTER TABLE people ADD COLUMN card TEXT AS (json_extract(terms, '$.card'));
ALTER TABLE people ADD COLUMN card_number TEXT AS (substr(card, instr(card, ':') + 1));
CREATE INDEX people_by_card ON people (card_number) WHERE card_number IS NOT NULL;
CREATE INDEX people_with_dates ON people (id) WHERE instr(terms, '"valid_');
-- The revision at which the person last changed, so that only changes need be loaded or sent.
ALTER TABLE people ADD COLUMN version INTEGER NOT NULL DEFAULT 0;
CREATE INDEX people_by_version ON people (version);
-- Set on a terminal for those whom the fleet's operator keeps.
ALTER TABLE people ADD COLUMN from_fleet INTEGER NOT NULL DEFAULT 0;

-- Rises with each change that is not to one person, after which all is loaded again.
ALTER TABLE revision ADD COLUMN site INTEGER NOT NULL DEFAULT 0;

-- Rises with each template that is removed: who is left need not be read otherwise.
ALTER TABLE revision ADD COLUMN removals INTEGER NOT NULL DEFAULT 0;

DROP TRIGGER commission_added;
DROP TRIGGER commission_removed;
DROP TRIGGER calibration_added;
DROP TRIGGER calibration_removed;
DROP TRIGGER template_added;
DROP TRIGGER template_removed;

CREATE TRIGGER commission_added AFTER INSERT ON commissions
BEGIN UPDATE revision SET number = number + 1, site = site + 1; END;
CREATE TRIGGER commission_removed AFTER DELETE ON commissions
BEGIN UPDATE revision SET number = number + 1, site = site + 1; END;
CREATE TRIGGER calibration_added AFTER INSERT ON calibrations
BEGIN UPDATE revision SET number = number + 1, site = site + 1; END;
CREATE TRIGGER calibration_removed AFTER DELETE ON calibrations
BEGIN UPDATE revision SET number = number + 1, site = site + 1; END;
CREATE TRIGGER refit_erased AFTER UPDATE OF refit ON calibrations WHEN old.refit IS NOT NULL
BEGIN UPDATE revision SET number = number + 1, site = site + 1; END;

CREATE TRIGGER template_added AFTER INSERT ON templates
BEGIN
    UPDATE revision SET number = number + 1;
    UPDATE people SET version = (SELECT number FROM revision) WHERE id = new.person_id;
END;
CREATE TRIGGER template_removed AFTER DELETE ON templates
BEGIN
    UPDATE revision SET number = number + 1, removals = removals + 1;
    UPDATE people SET version = (SELECT number FROM revision) WHERE id = old.person_id;
END;
CREATE TRIGGER person_changed AFTER UPDATE OF name, terms ON people
WHEN new.name != old.name OR new.terms IS NOT old.terms
BEGIN
    UPDATE revision SET number = number + 1;
    UPDATE people SET version = (SELECT number FROM revision) WHERE id = new.id;
END;

-- Small things that there is one of: the rules, each latch, the operator's word on the clock.
CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
