-- +goose Up

-- How something ended, for the entries that tell of that.
ALTER TABLE audit_log ADD COLUMN grade TEXT NOT NULL DEFAULT '';
