CREATE TABLE "adopted_session" ("id" BIGSERIAL PRIMARY KEY NOT NULL, "created" TIMESTAMPTZ NOT NULL DEFAULT current_timestamp, "issue" BIGINT NOT NULL REFERENCES "issue" ("id") ON DELETE RESTRICT ON UPDATE CASCADE DEFAULT null, "program" TEXT NOT NULL DEFAULT '', "session" TEXT NOT NULL DEFAULT '', "passages" TEXT NOT NULL DEFAULT '');
CREATE UNIQUE INDEX adopted_session_issue ON adopted_session (issue);
ALTER TABLE merge ADD COLUMN may_stash TEXT[] NOT NULL DEFAULT '{}';
