ALTER TABLE role ADD COLUMN stronger_account TEXT NOT NULL DEFAULT '';
ALTER TABLE role ADD COLUMN stronger_model TEXT NOT NULL DEFAULT '';
CREATE TABLE "escalation" ("id" BIGSERIAL PRIMARY KEY NOT NULL, "created" TIMESTAMPTZ NOT NULL DEFAULT current_timestamp, "agent" BIGINT NOT NULL REFERENCES "agent" ("id") ON DELETE RESTRICT ON UPDATE CASCADE DEFAULT null, "issue" BIGINT NOT NULL DEFAULT 0, "note" TEXT NOT NULL DEFAULT '');
CREATE UNIQUE INDEX escalation_once ON escalation (issue, agent);
CREATE INDEX ask_issue ON ask (issue) WHERE issue IS NOT NULL;
UPDATE memory SET kind = 'objection', waits_for = NULL, stale = false
WHERE kind = 'learning' AND starts_with(text, 'A change was sent back with:');
UPDATE indexed_document
SET (kind, title, text, version, bag, vectors, stamp, revision) = ('', '', '', '', '', '', '', DEFAULT)
WHERE source IS NULL AND path IN (SELECT 'Learning ' || id FROM memory WHERE kind = 'objection');
DELETE FROM primer;
