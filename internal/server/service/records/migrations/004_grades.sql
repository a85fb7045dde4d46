-- +goose Up

-- The grade of outcome. One that was recorded without a grade is not known to be good.
ALTER TABLE tag_rules ADD COLUMN grade TEXT NOT NULL DEFAULT 'caution';
