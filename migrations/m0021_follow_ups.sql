ALTER TABLE issue ADD COLUMN follow_up TEXT NOT NULL DEFAULT '';
UPDATE issue SET follow_up = 'question'
WHERE builder = assignee AND step IN ('checking', 'reviewing', 'approval', 'merging', 'publishing', 'published') AND (
    EXISTS (SELECT FROM mail WHERE recipient = builder AND mail.issue = issue.id AND wakes AND NOT handled)
    OR EXISTS (SELECT FROM turn WHERE agent = builder AND turn.issue = issue.id AND ended IS NULL)
);
