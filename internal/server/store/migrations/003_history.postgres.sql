-- +goose Up

-- These may now be compressed.
ALTER TABLE decisions ALTER COLUMN document TYPE BYTEA USING convert_to(document, 'UTF8');
ALTER TABLE reservations ALTER COLUMN holding TYPE BYTEA USING convert_to(holding, 'UTF8');

-- The resources of a deleted deployment, packed as one list.
CREATE TABLE archives (
    seq       BIGINT PRIMARY KEY REFERENCES deployments (seq) ON DELETE CASCADE,
    resources BYTEA NOT NULL
);

-- An import may still find a machine of a deleted deployment, by its id.
CREATE TABLE archived_resources (
    id      TEXT PRIMARY KEY,
    archive BIGINT NOT NULL REFERENCES archives (seq) ON DELETE CASCADE
);
CREATE INDEX archived_resources_archive ON archived_resources (archive);
