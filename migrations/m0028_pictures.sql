ALTER TABLE issue ADD COLUMN pages TEXT[] NOT NULL DEFAULT '{}';
ALTER TABLE issue ADD COLUMN pictures TEXT NOT NULL DEFAULT '';
ALTER TABLE source ADD COLUMN preview_given BOOLEAN NOT NULL DEFAULT false;
UPDATE source SET preview_given = true WHERE preview <> '';
