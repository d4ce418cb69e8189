CREATE TABLE "base_trial" ("id" BIGSERIAL PRIMARY KEY NOT NULL, "created" TIMESTAMPTZ NOT NULL DEFAULT current_timestamp, "source" BIGINT NOT NULL REFERENCES "source" ("id") ON DELETE RESTRICT ON UPDATE CASCADE DEFAULT null, "is_awaited" BOOLEAN NOT NULL DEFAULT false);
CREATE UNIQUE INDEX base_trial_once ON base_trial (source);
