-- +goose Up
CREATE TABLE ledger_runs (
    id      BIGINT PRIMARY KEY,
    owner   TEXT NOT NULL,
    undoes  BIGINT NOT NULL,
    actor   TEXT NOT NULL,
    state   TEXT NOT NULL,
    started BIGINT NOT NULL, -- Unix milliseconds
    ended   BIGINT NOT NULL  -- 0 if the run did not see its own end
);
CREATE INDEX ledger_runs_running ON ledger_runs (id) WHERE state = 'running';

-- What a run did to a resource.
CREATE TABLE ledger_records (
    run         BIGINT NOT NULL REFERENCES ledger_runs (id),
    account     TEXT NOT NULL,
    address     TEXT NOT NULL,
    resource    TEXT NOT NULL,
    name        TEXT NOT NULL,
    type        TEXT NOT NULL,
    incarnation TEXT NOT NULL,
    owner       TEXT NOT NULL,
    outcome     TEXT NOT NULL,
    reason      TEXT NOT NULL,
    changes     TEXT NOT NULL, -- JSON
    unsettled   BOOLEAN NOT NULL,
    PRIMARY KEY (run, account, address, resource)
);
CREATE UNIQUE INDEX ledger_records_unsettled ON ledger_records (account, address, resource) WHERE unsettled;

-- Who wrote a key.
CREATE TABLE ledger_claims (
    account       TEXT NOT NULL,
    address       TEXT NOT NULL,
    resource      TEXT NOT NULL,
    name          TEXT NOT NULL,
    type          TEXT NOT NULL,
    incarnation   TEXT NOT NULL,
    tag_key       TEXT NOT NULL,
    owner         TEXT NOT NULL,
    tag_values    TEXT NOT NULL, -- JSON
    values_before TEXT NOT NULL, -- JSON
    removed       BOOLEAN NOT NULL,
    PRIMARY KEY (account, address, resource, tag_key)
);
CREATE INDEX ledger_claims_owner ON ledger_claims (owner, account, address);
