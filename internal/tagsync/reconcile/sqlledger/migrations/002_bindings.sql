-- +goose Up
-- In which cloud an owner's claims at a site were made.
CREATE TABLE ledger_bindings (
    owner    TEXT NOT NULL,
    account  TEXT NOT NULL,
    address  TEXT NOT NULL,
    cloud    TEXT NOT NULL,
    endpoint TEXT NOT NULL,
    PRIMARY KEY (owner, account, address)
);

-- A renamed tag stays when its rule goes, which a claim says by having its value
-- as the earlier one too. Version 1 did not note renames. A key counts as one if
-- its owner removed another from the resource with the same value, or one that
-- starts like it, and the next apply of a rule marks any that this misses.
UPDATE ledger_claims SET values_before = tag_values
WHERE NOT removed AND values_before = 'null' AND EXISTS (
    SELECT 1 FROM ledger_claims AS former
    WHERE former.removed AND former.owner = ledger_claims.owner AND former.account = ledger_claims.account
        AND former.address = ledger_claims.address AND former.resource = ledger_claims.resource
        AND (lower(former.values_before) = lower(ledger_claims.tag_values)
            OR lower(substr(former.tag_key, 1, 3)) = lower(substr(ledger_claims.tag_key, 1, 3)))
);
