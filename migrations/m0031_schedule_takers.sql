ALTER TABLE schedule ADD COLUMN agent BIGINT REFERENCES agent (id) ON DELETE RESTRICT ON UPDATE CASCADE;
ALTER TABLE schedule ADD COLUMN role BIGINT REFERENCES role (id) ON DELETE RESTRICT ON UPDATE CASCADE;

-- A name was stored exactly as its agent or role spelt it. The surest sign of who was meant comes first.
UPDATE schedule SET agent = (
    SELECT id FROM agent WHERE workspace = schedule.workspace AND name = who AND permanent
        AND (NOT retired OR NOT EXISTS (SELECT FROM role WHERE workspace = schedule.workspace AND name = who))
) WHERE who <> 'nobody';
UPDATE schedule SET role = (
    SELECT id FROM role WHERE workspace = schedule.workspace AND name = who AND kind IN ('builder', 'scout')
        AND NOT is_removed
) WHERE agent IS NULL;

-- An agent that has been renamed: whoever its first heartbeat woke, or else the one that was first called after its role.
UPDATE schedule SET agent = coalesce(
    (SELECT agent.id FROM firing JOIN mail ON mail.id = firing.mail JOIN agent ON agent.id = mail.recipient
     WHERE firing.schedule = schedule.id AND permanent ORDER BY firing.id LIMIT 1),
    (SELECT min(agent.id) FROM agent JOIN role ON role.id = agent.role
     WHERE agent.workspace = schedule.workspace AND permanent AND agent.created <= schedule.created
        AND regexp_replace(lower(role.name), '[\s_-]+', '-', 'g') = who)
) WHERE agent IS NULL AND role IS NULL AND who <> 'nobody';

UPDATE schedule SET enabled = false, problem = who || ' is no longer on the team. Give it to another: /schedules ' || id || ' who NAME.'
WHERE kind = 'heartbeat' AND agent IS NULL AND role IS NULL;

ALTER TABLE schedule DROP COLUMN who;
ALTER TABLE schedule ADD CONSTRAINT one_taker CHECK (agent IS NULL OR role IS NULL);
