-- Times are microseconds since 1970, and NULL when there is none.

-- +goose Up

CREATE TABLE tokens (
    id         TEXT PRIMARY KEY,
    hash       TEXT NOT NULL UNIQUE,
    name       TEXT NOT NULL,
    grants     TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    revoked_at BIGINT
);

CREATE TABLE sessions (
    hash       TEXT PRIMARY KEY,
    principal  TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

-- project is empty for a shared template.
CREATE TABLE templates (
    project    TEXT NOT NULL,
    name       TEXT NOT NULL,
    digest     TEXT NOT NULL,
    content    BYTEA NOT NULL,
    updated_by TEXT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (project, name)
);

CREATE TABLE tag_rules (
    name       TEXT PRIMARY KEY,
    spec       TEXT NOT NULL,
    updated_by TEXT NOT NULL,
    updated_at BIGINT NOT NULL,
    checked_at BIGINT,
    outcome    TEXT NOT NULL
);

CREATE TABLE tag_plans (
    id         TEXT PRIMARY KEY,
    content    TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
