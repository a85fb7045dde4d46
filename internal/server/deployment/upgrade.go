package deployment

import (
	"context"
	"encoding/json"
	"maps"

	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template/expr"
)

// Upgrade is the part of the store's second migration that SQL cannot do. It
// masks what the first release did not take for secrets, and has each ready
// deployment looked for once, so that it learns its cloud while it still exists.
func Upgrade(ctx context.Context, tx *store.Tx) error {
	if due, err := tx.TakeUpgrade(ctx); !due || err != nil {
		return err
	}
	for _, filter := range []store.Filter{{}, {Status: store.Deleted}} {
		if err := Each(ctx, tx.Queries, filter, func(r *Record) error { return r.upgrade(ctx, tx) }); err != nil {
			return err
		}
	}
	return nil
}

func (r *Record) upgrade(ctx context.Context, tx *store.Tx) error {
	resources, err := DecodeResources(tx.Resources(ctx, r.ID))
	if err != nil {
		return err
	}
	for _, resource := range resources {
		r.Unidentified = r.Unidentified || resource.Exists()
		if resource.Payload == nil {
			continue
		}
		maps.DeleteFunc(resource.Payload.CustomProperties, func(name, _ string) bool { return secret.IsName(name) })
		if err := resource.Save(ctx, tx); err != nil {
			return err
		}
	}
	if r.Outputs, err = withoutSecrets(r.Outputs); err != nil {
		return err
	}
	return r.Save(ctx, tx, r.UpdatedAt)
}

func withoutSecrets(outputs json.RawMessage) (json.RawMessage, error) {
	if len(outputs) == 0 {
		return outputs, nil
	}
	node, problems := new(source.JSONReader).Parse(source.File{Text: outputs})
	if problems.Err() != nil {
		return outputs, nil // they are too deep to read, and must not keep the server from starting
	}
	return expr.FromNode(node).MarshalJSON()
}
