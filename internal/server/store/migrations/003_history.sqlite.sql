-- +goose Up

-- decisions.document and reservations.holding may now be compressed. A TEXT column takes bytes as they are.

-- The resources of a deleted deployment, packed as one list.
CREATE TABLE archives (
    seq       BIGINT PRIMARY KEY REFERENCES deployments (seq) ON DELETE CASCADE,
    resources BYTEA NOT NULL
);

-- An import may still find a machine of a deleted deployment, by its id.
CREATE TABLE archived_resources (
    id      TEXT PRIMARY KEY,
    archive BIGINT NOT NULL REFERENCES archives (seq) ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX archived_resources_archive ON archived_resources (archive);
