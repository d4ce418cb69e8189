CREATE TABLE workspace (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    name TEXT NOT NULL DEFAULT '',
    accent TEXT NOT NULL DEFAULT '',
    paused BOOLEAN NOT NULL DEFAULT false,
    digested TIMESTAMPTZ NOT NULL DEFAULT current_timestamp
);
CREATE UNIQUE INDEX workspace_name ON workspace (lower(name));

CREATE TABLE person (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    name TEXT NOT NULL DEFAULT '',
    operator BOOLEAN NOT NULL DEFAULT false,
    paired BOOLEAN NOT NULL DEFAULT false,
    zone TEXT NOT NULL DEFAULT '',
    quiet_from TEXT NOT NULL DEFAULT '',
    quiet_until TEXT NOT NULL DEFAULT '',
    digest_at TEXT NOT NULL DEFAULT '09:00',
    digested TIMESTAMPTZ NOT NULL DEFAULT current_timestamp
);

CREATE TABLE chat_state (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    platform TEXT NOT NULL DEFAULT '',
    chat TEXT NOT NULL DEFAULT '',
    position BIGINT NOT NULL DEFAULT 0,
    problem TEXT NOT NULL DEFAULT '',
    mended TIMESTAMPTZ
);
CREATE UNIQUE INDEX chat_state_once ON chat_state (platform, chat);

CREATE TABLE incoming (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    platform TEXT NOT NULL DEFAULT '',
    key TEXT NOT NULL DEFAULT '',
    lane TEXT NOT NULL DEFAULT '',
    payload TEXT NOT NULL DEFAULT '',
    handled BOOLEAN NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX incoming_once ON incoming (platform, key);
CREATE INDEX incoming_waiting ON incoming (platform, lane, id) WHERE NOT handled;
CREATE INDEX incoming_age ON incoming (created) WHERE handled;

CREATE TABLE overheard (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    platform TEXT NOT NULL DEFAULT '',
    chat TEXT NOT NULL DEFAULT '',
    message TEXT NOT NULL DEFAULT '',
    line TEXT NOT NULL DEFAULT ''
);
CREATE INDEX overheard_in ON overheard (platform, chat, id);

CREATE TABLE role (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    workspace BIGINT NOT NULL REFERENCES workspace (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    name TEXT NOT NULL DEFAULT '',
    kind TEXT NOT NULL DEFAULT '',
    engine TEXT NOT NULL DEFAULT '',
    model TEXT NOT NULL DEFAULT ''
);
CREATE UNIQUE INDEX role_name ON role (workspace, lower(name));
ALTER TABLE role ADD CONSTRAINT known_kind CHECK (kind IN ('manager', 'builder', 'reviewer', 'scout'));

CREATE TABLE thread (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    workspace BIGINT NOT NULL REFERENCES workspace (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    is_home BOOLEAN NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX thread_one_home ON thread (workspace) WHERE is_home;

CREATE TABLE source (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    workspace BIGINT NOT NULL REFERENCES workspace (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    name TEXT NOT NULL DEFAULT '',
    path TEXT NOT NULL DEFAULT '',
    branch TEXT NOT NULL DEFAULT '',
    setup TEXT NOT NULL DEFAULT '',
    "check" TEXT NOT NULL DEFAULT '',
    setup_given BOOLEAN NOT NULL DEFAULT false,
    check_given BOOLEAN NOT NULL DEFAULT false,
    approved TEXT NOT NULL DEFAULT '',
    removed BOOLEAN NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX source_name ON source (workspace, lower(name)) WHERE NOT removed;
CREATE UNIQUE INDEX source_path ON source (workspace, path) WHERE NOT removed;

CREATE TABLE identity (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    person BIGINT NOT NULL REFERENCES person (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    platform TEXT NOT NULL DEFAULT '',
    account TEXT NOT NULL DEFAULT '',
    listed BOOLEAN NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX identity_account ON identity (platform, account);

CREATE TABLE membership (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    person BIGINT NOT NULL REFERENCES person (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    workspace BIGINT NOT NULL REFERENCES workspace (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    role TEXT NOT NULL DEFAULT ''
);
CREATE UNIQUE INDEX membership_once ON membership (person, workspace);
ALTER TABLE membership ADD CONSTRAINT known_role CHECK (role IN ('viewer', 'member', 'approver', 'owner'));

CREATE TABLE pairing_code (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    digest TEXT NOT NULL DEFAULT '',
    platform TEXT NOT NULL DEFAULT '',
    workspace BIGINT REFERENCES workspace (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    role TEXT NOT NULL DEFAULT '',
    inviter BIGINT REFERENCES person (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    person BIGINT REFERENCES person (id) ON DELETE RESTRICT ON UPDATE CASCADE
);

CREATE TABLE rule (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    workspace BIGINT NOT NULL REFERENCES workspace (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    command TEXT NOT NULL DEFAULT '',
    digest TEXT NOT NULL DEFAULT '',
    sandboxed BOOLEAN NOT NULL DEFAULT false,
    allowed_by BIGINT NOT NULL REFERENCES person (id) ON DELETE RESTRICT ON UPDATE CASCADE
);
CREATE UNIQUE INDEX rule_once ON rule (workspace, digest);

CREATE TABLE agent (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    workspace BIGINT NOT NULL REFERENCES workspace (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    name TEXT NOT NULL DEFAULT '',
    role BIGINT NOT NULL REFERENCES role (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    superior BIGINT REFERENCES agent (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    issue BIGINT,
    thread BIGINT NOT NULL REFERENCES thread (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    model TEXT NOT NULL DEFAULT '',
    retired BOOLEAN NOT NULL DEFAULT false,
    failure TEXT NOT NULL DEFAULT '',
    failures INTEGER NOT NULL DEFAULT 0,
    retry_at TIMESTAMPTZ
);
CREATE UNIQUE INDEX agent_name ON agent (workspace, lower(name));
CREATE UNIQUE INDEX agent_one_ceo ON agent (workspace) WHERE superior IS NULL AND NOT retired;
CREATE INDEX agent_failing ON agent (workspace) WHERE failure <> '';
CREATE INDEX agent_issue ON agent (issue) WHERE NOT retired;

CREATE TABLE event (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    thread BIGINT NOT NULL REFERENCES thread (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    kind TEXT NOT NULL DEFAULT '',
    author TEXT NOT NULL DEFAULT '',
    text TEXT NOT NULL DEFAULT '',
    ask BIGINT,
    turn BIGINT,
    issue BIGINT,
    person BIGINT,
    path TEXT NOT NULL DEFAULT '',
    claimed BOOLEAN NOT NULL DEFAULT false
);
CREATE INDEX event_unclaimed ON event (id) WHERE NOT claimed;
CREATE INDEX event_thread ON event (thread, id);
CREATE INDEX event_draft ON event (turn) WHERE kind = 'draft';

CREATE TABLE place (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    platform TEXT NOT NULL DEFAULT '',
    chat TEXT NOT NULL DEFAULT '',
    workspace BIGINT NOT NULL REFERENCES workspace (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    thread BIGINT NOT NULL REFERENCES thread (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    since TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    is_private BOOLEAN NOT NULL DEFAULT false,
    is_current BOOLEAN NOT NULL DEFAULT false,
    hears TEXT NOT NULL DEFAULT '',
    answers_all BOOLEAN NOT NULL DEFAULT false,
    issue BIGINT,
    is_gone BOOLEAN NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX place_of_thread ON place (thread);
CREATE UNIQUE INDEX place_in_chat ON place (platform, chat, workspace);
CREATE UNIQUE INDEX place_one_current ON place (platform, chat) WHERE is_current;
CREATE INDEX place_of_issue ON place (workspace, issue);

CREATE TABLE ask (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    workspace BIGINT NOT NULL REFERENCES workspace (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    thread BIGINT NOT NULL REFERENCES thread (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    kind TEXT NOT NULL DEFAULT '',
    agent BIGINT REFERENCES agent (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    issue BIGINT,
    subject TEXT NOT NULL DEFAULT '',
    fingerprint TEXT NOT NULL DEFAULT '',
    card_data TEXT NOT NULL DEFAULT '',
    token TEXT NOT NULL DEFAULT '',
    urgent BOOLEAN NOT NULL DEFAULT false,
    sandboxed BOOLEAN NOT NULL DEFAULT false,
    reminded BOOLEAN NOT NULL DEFAULT false,
    state TEXT NOT NULL DEFAULT 'open',
    choice TEXT NOT NULL DEFAULT '',
    words TEXT NOT NULL DEFAULT '',
    decided_by BIGINT REFERENCES person (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    outcome TEXT NOT NULL DEFAULT '',
    spent BOOLEAN NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX ask_open_once ON ask (workspace, fingerprint) WHERE state = 'open';
CREATE INDEX ask_agent ON ask (agent) WHERE NOT spent;
ALTER TABLE ask ADD CONSTRAINT known_state CHECK (state IN ('open', 'decided', 'withdrawn'));
ALTER TABLE ask ADD CONSTRAINT decided_by_a_person CHECK ((state = 'decided') = (decided_by IS NOT NULL));
CREATE FUNCTION refuse_second_decision() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN RAISE 'ask % is closed', OLD.id USING ERRCODE = 'check_violation'; END $$;
CREATE TRIGGER ask_decided_once BEFORE UPDATE OF state, choice, words, decided_by ON ask
    FOR EACH ROW WHEN (OLD.state <> 'open') EXECUTE FUNCTION refuse_second_decision();

CREATE TABLE turn (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    agent BIGINT NOT NULL REFERENCES agent (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    thread BIGINT NOT NULL REFERENCES thread (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    person BIGINT REFERENCES person (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    holder BIGINT NOT NULL DEFAULT 0,
    ended TIMESTAMPTZ,
    outcome TEXT NOT NULL DEFAULT '',
    drafted BOOLEAN NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX turn_one_at_a_time ON turn (agent) WHERE ended IS NULL;
CREATE INDEX turn_agent ON turn (agent, id);

CREATE TABLE issue (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    workspace BIGINT NOT NULL REFERENCES workspace (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    number INTEGER NOT NULL DEFAULT 0,
    title TEXT NOT NULL DEFAULT '',
    description TEXT NOT NULL DEFAULT '',
    source BIGINT REFERENCES source (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    thread BIGINT NOT NULL REFERENCES thread (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    manager BIGINT NOT NULL REFERENCES agent (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    builder BIGINT REFERENCES agent (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    reviewer BIGINT REFERENCES agent (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    status TEXT NOT NULL DEFAULT 'todo',
    step TEXT NOT NULL DEFAULT '',
    reason TEXT NOT NULL DEFAULT '',
    base TEXT NOT NULL DEFAULT '',
    onto TEXT NOT NULL DEFAULT '',
    commit TEXT NOT NULL DEFAULT '',
    summary TEXT NOT NULL DEFAULT '',
    checked_with TEXT NOT NULL DEFAULT '',
    review TEXT NOT NULL DEFAULT '',
    landed TEXT NOT NULL DEFAULT '',
    closed TIMESTAMPTZ,
    bounces INTEGER NOT NULL DEFAULT 0,
    reminded BOOLEAN NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX issue_number ON issue (workspace, number);
CREATE INDEX issue_open ON issue (workspace) WHERE status NOT IN ('done', 'cancelled');
CREATE INDEX issue_under_way ON issue (id) WHERE step <> '';
ALTER TABLE issue ADD CONSTRAINT known_status
    CHECK (status IN ('todo', 'in_progress', 'in_review', 'blocked', 'done', 'cancelled'));
ALTER TABLE issue ADD CONSTRAINT done_means_merged CHECK (status <> 'done' OR builder IS NULL OR landed <> '');

CREATE TABLE memory_entry (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    agent BIGINT NOT NULL REFERENCES agent (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    engine TEXT NOT NULL DEFAULT '',
    entry TEXT NOT NULL DEFAULT '',
    superseded BOOLEAN NOT NULL DEFAULT false
);
CREATE INDEX memory_entry_current ON memory_entry (agent, engine, id) WHERE NOT superseded;

CREATE TABLE outgoing (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    platform TEXT NOT NULL DEFAULT '',
    chat TEXT NOT NULL DEFAULT '',
    action TEXT NOT NULL DEFAULT 'send',
    target BIGINT REFERENCES outgoing (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    content TEXT NOT NULL DEFAULT '',
    is_progress BOOLEAN NOT NULL DEFAULT false,
    slot TEXT NOT NULL DEFAULT '',
    digest TEXT NOT NULL DEFAULT '',
    message_id TEXT NOT NULL DEFAULT '',
    workspace BIGINT,
    author TEXT NOT NULL DEFAULT '',
    issue BIGINT,
    ask BIGINT REFERENCES ask (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    option TEXT NOT NULL DEFAULT '',
    awaits BIGINT
);
CREATE INDEX outgoing_unsent ON outgoing (platform, chat, id) WHERE content <> '';
CREATE INDEX outgoing_shown ON outgoing (platform, chat, message_id);
CREATE INDEX outgoing_ask ON outgoing (ask) WHERE ask IS NOT NULL;
CREATE INDEX outgoing_awaits ON outgoing (awaits) WHERE awaits IS NOT NULL;
CREATE UNIQUE INDEX outgoing_slot ON outgoing (slot, platform, chat) WHERE slot <> '';

CREATE TABLE call (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    agent BIGINT NOT NULL REFERENCES agent (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    turn BIGINT NOT NULL REFERENCES turn (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    key TEXT NOT NULL DEFAULT '',
    tool TEXT NOT NULL DEFAULT '',
    result TEXT
);
CREATE UNIQUE INDEX call_once ON call (agent, key);

CREATE TABLE mail (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    recipient BIGINT NOT NULL REFERENCES agent (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    thread BIGINT NOT NULL REFERENCES thread (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    kind TEXT NOT NULL DEFAULT '',
    sender TEXT NOT NULL DEFAULT '',
    body TEXT NOT NULL DEFAULT '',
    attachments TEXT NOT NULL DEFAULT '',
    from_agent BIGINT REFERENCES agent (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    person BIGINT REFERENCES person (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    ask BIGINT,
    origin TEXT NOT NULL DEFAULT '',
    wakes BOOLEAN NOT NULL DEFAULT false,
    handled BOOLEAN NOT NULL DEFAULT false,
    turn BIGINT REFERENCES turn (id) ON DELETE RESTRICT ON UPDATE CASCADE
);
CREATE INDEX mail_waiting ON mail (recipient, id) WHERE NOT handled;
CREATE INDEX mail_origin ON mail (origin) WHERE origin <> '';
CREATE INDEX mail_turn ON mail (turn) WHERE turn IS NOT NULL;
CREATE INDEX mail_from_agent ON mail (from_agent) WHERE from_agent IS NOT NULL;

CREATE TABLE model_call (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    turn BIGINT NOT NULL REFERENCES turn (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    engine TEXT NOT NULL DEFAULT '',
    model TEXT NOT NULL DEFAULT '',
    input_tokens BIGINT NOT NULL DEFAULT 0,
    output_tokens BIGINT NOT NULL DEFAULT 0,
    cached_tokens BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX model_call_turn ON model_call (turn);
CREATE INDEX model_call_time ON model_call (created);

CREATE TABLE merge (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    issue BIGINT NOT NULL REFERENCES issue (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    source BIGINT NOT NULL REFERENCES source (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    approval BIGINT NOT NULL REFERENCES ask (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    commit TEXT NOT NULL DEFAULT '',
    candidate TEXT NOT NULL DEFAULT '',
    onto TEXT NOT NULL DEFAULT '',
    state TEXT NOT NULL DEFAULT 'queued',
    waiting_for TEXT NOT NULL DEFAULT ''
);
CREATE UNIQUE INDEX merge_once ON merge (issue) WHERE state <> 'void';
CREATE UNIQUE INDEX merge_one_per_approval ON merge (approval);
CREATE INDEX merge_queue ON merge (source) WHERE state IN ('queued', 'landing');
ALTER TABLE merge ADD CONSTRAINT known_state CHECK (state IN ('queued', 'landing', 'merged', 'void'));

CREATE TABLE note (
    id BIGSERIAL PRIMARY KEY,
    created TIMESTAMPTZ NOT NULL DEFAULT current_timestamp,
    issue BIGINT NOT NULL REFERENCES issue (id) ON DELETE RESTRICT ON UPDATE CASCADE,
    author TEXT NOT NULL DEFAULT '',
    text TEXT NOT NULL DEFAULT ''
);
CREATE INDEX note_issue ON note (issue);
