-- +goose Up

-- A token that came back with a backup is suspended until the server is resumed.
ALTER TABLE tokens ADD COLUMN suspended BOOLEAN NOT NULL DEFAULT FALSE;

-- A template with a secret in it is encrypted here, and its content is redacted.
-- It is empty for one that has none, and NULL for one that was not looked at yet.
ALTER TABLE templates ADD COLUMN sealed BYTEA;
