-- +goose Up

-- One row, about the database itself.
CREATE TABLE server (
    id         BIGINT PRIMARY KEY CHECK (id = 1),
    -- key_check tells the secret key from any other. It is empty until the first start.
    key_check  TEXT NOT NULL,
    -- origin changes when PostgreSQL's rows are restored from a dump.
    origin     TEXT NOT NULL,
    paused_at  BIGINT,
    probes     BIGINT NOT NULL,
    -- upgraded is set once the documents inside the rows have been migrated too.
    upgraded   BOOLEAN NOT NULL
);
INSERT INTO server VALUES (1, '', '', NULL, 0, FALSE);
