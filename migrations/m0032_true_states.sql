ALTER TABLE outgoing ADD COLUMN agent BIGINT;
UPDATE outgoing SET agent = agent.id FROM agent WHERE agent.workspace = outgoing.workspace AND agent.name = author;

ALTER TABLE note ADD COLUMN by_agent BOOLEAN NOT NULL DEFAULT false;
UPDATE note SET by_agent = true FROM issue JOIN agent USING (workspace)
WHERE issue.id = note.issue AND agent.name = author AND note.kind <> '';

ALTER TABLE issue ADD COLUMN undone_by INTEGER NOT NULL DEFAULT 0;
WITH undo AS (SELECT issue.id, number, undoes FROM handwork JOIN issue ON issue.id = handwork.issue WHERE landed <> '')
UPDATE issue SET undone_by = undo.number FROM undo
WHERE undo.undoes = issue.id AND NOT EXISTS (SELECT FROM undo AS redo WHERE redo.undoes = undo.id);

UPDATE web_key SET used = created WHERE kind = 'token' AND used < created + interval '1 second';

-- [[C# notes]] was read as a heading of the page C.
UPDATE page SET links = links || ARRAY(
    SELECT DISTINCT lower(trim(found[1]))
    FROM regexp_matches(body, '\[\[([^][|#\n]+#(?:[ /][^][|#\n]*)?)(?:\]\]|\|)', 'g') AS found
) WHERE body LIKE '%[[%#%';
