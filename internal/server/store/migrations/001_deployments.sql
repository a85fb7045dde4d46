-- Times are microseconds since 1970, and NULL when there is none.

-- +goose Up

-- One row, locked by whatever changes the inventory or its use.
CREATE TABLE head (
    id        BIGINT PRIMARY KEY CHECK (id = 1),
    seq       BIGINT NOT NULL,
    revision  BIGINT NOT NULL,
    forgotten BIGINT NOT NULL
);
INSERT INTO head VALUES (1, 0, 0, 0);

CREATE TABLE revisions (
    number     BIGINT PRIMARY KEY,
    seq        BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    actor      TEXT NOT NULL,
    digest     TEXT NOT NULL,
    files      BYTEA NOT NULL
);

CREATE TABLE deployments (
    id              TEXT PRIMARY KEY,
    seq             BIGINT NOT NULL UNIQUE,
    project         TEXT NOT NULL,
    name            TEXT NOT NULL,
    requester       TEXT NOT NULL,
    template        TEXT NOT NULL,
    revision        BIGINT NOT NULL,
    reserve_only    BOOLEAN NOT NULL,
    created_at      BIGINT NOT NULL,
    idempotency_key TEXT,
    fingerprint     TEXT NOT NULL,

    status          TEXT NOT NULL,
    updated_at      BIGINT NOT NULL,
    wake_at         BIGINT,
    progress        TEXT NOT NULL,
    worker          TEXT NOT NULL DEFAULT '',
    worker_until    BIGINT NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX deployments_name ON deployments (name, project) WHERE status <> 'deleted';
CREATE UNIQUE INDEX deployments_key ON deployments (idempotency_key, requester) WHERE idempotency_key IS NOT NULL;
CREATE INDEX deployments_project ON deployments (project, seq);
CREATE INDEX deployments_status ON deployments (status, seq);
CREATE INDEX deployments_wake ON deployments (wake_at) WHERE wake_at IS NOT NULL;

-- The large parts of a deployment, which lists and locks do not read.
CREATE TABLE decisions (
    deployment TEXT PRIMARY KEY REFERENCES deployments (id) ON DELETE CASCADE,
    document   TEXT NOT NULL,
    sealed     BYTEA
);

CREATE TABLE resources (
    id         TEXT PRIMARY KEY,
    deployment TEXT NOT NULL REFERENCES deployments (id) ON DELETE CASCADE,
    position   BIGINT NOT NULL,
    state      TEXT NOT NULL
);
CREATE INDEX resources_deployment ON resources (deployment, position);

-- taken and released are values of head.seq, by which replicas catch up.
CREATE TABLE reservations (
    deployment TEXT PRIMARY KEY REFERENCES deployments (id) ON DELETE CASCADE,
    taken      BIGINT NOT NULL UNIQUE,
    released   BIGINT,
    holding    TEXT NOT NULL
);
CREATE INDEX reservations_released ON reservations (released) WHERE released IS NOT NULL;

CREATE TABLE schedules (
    name     TEXT PRIMARY KEY,
    last_run BIGINT NOT NULL
);

CREATE TABLE audit_log (
    id        TEXT PRIMARY KEY,
    at        BIGINT NOT NULL,
    actor     TEXT NOT NULL,
    subject   TEXT NOT NULL,
    action    TEXT NOT NULL,
    project   TEXT NOT NULL,
    target    TEXT NOT NULL,
    target_id TEXT NOT NULL,
    detail    TEXT NOT NULL
);
CREATE INDEX audit_log_project ON audit_log (project, id);
CREATE INDEX audit_log_target ON audit_log (target_id, id);
