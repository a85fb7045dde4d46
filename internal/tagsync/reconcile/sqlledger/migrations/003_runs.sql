-- +goose Up
-- A run from before has no plan, 0 steps, and nothing that it is known to have left.
ALTER TABLE ledger_runs ADD COLUMN plan_id TEXT NOT NULL DEFAULT '';
ALTER TABLE ledger_runs ADD COLUMN steps BIGINT NOT NULL DEFAULT 0;
ALTER TABLE ledger_runs ADD COLUMN left_undone TEXT NOT NULL DEFAULT '{}'; -- JSON
CREATE INDEX ledger_runs_undoes ON ledger_runs (undoes);
CREATE INDEX ledger_runs_plan ON ledger_runs (plan_id);
