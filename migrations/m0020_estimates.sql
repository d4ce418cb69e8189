ALTER TABLE model_call ADD COLUMN estimated BOOLEAN NOT NULL DEFAULT false;

-- Files that were misread or skipped for their encoding are read again.
UPDATE source_file SET version = 'unread' WHERE version <> '' AND (
    NOT counts OR (source, path) IN (SELECT source, path FROM indexed_document WHERE strpos(text, U&'\FFFD') > 0)
);
DELETE FROM watermark;
