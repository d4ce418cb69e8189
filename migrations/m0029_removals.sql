ALTER TABLE role ADD COLUMN is_removed BOOLEAN NOT NULL DEFAULT false;
DROP INDEX role_name;
CREATE UNIQUE INDEX role_name ON role (workspace, lower(name)) WHERE NOT is_removed;
ALTER TABLE workspace ADD COLUMN is_removed BOOLEAN NOT NULL DEFAULT false;
DROP INDEX workspace_name;
CREATE UNIQUE INDEX workspace_name ON workspace (lower(name)) WHERE NOT is_removed;
