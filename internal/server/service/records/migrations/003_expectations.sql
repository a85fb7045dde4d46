-- +goose Up

CREATE TABLE expectations (
    name       TEXT PRIMARY KEY,
    content    BYTEA NOT NULL,
    updated_by TEXT NOT NULL,
    updated_at BIGINT NOT NULL
);
