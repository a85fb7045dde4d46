package nsx

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"

	"github.com/tagplane/tagplane/internal/provider"
)

// object is the part of a policy object that tagplane reads.
type object struct {
	Path        string        `json:"path"`
	ParentPath  string        `json:"parent_path"`
	Type        provider.Type `json:"resource_type"`
	Name        string        `json:"display_name"`
	Description string        `json:"description"`
	UniqueID    string        `json:"unique_id"`
	Tags        []scopedTag   `json:"tags"`
	Revision    int           `json:"_revision"`
	SystemOwned bool          `json:"_system_owned"`
	Deleted     bool          `json:"marked_for_delete"`

	// Subnets is a segment's, and Attachment a port's.
	Subnets []struct {
		Gateway string `json:"gateway_address"`
	} `json:"subnets"`
	Attachment struct {
		ID string `json:"id"`
	} `json:"attachment"`
}

// document is a whole policy object, so that an update sends back untouched the
// fields that tagplane does not know.
type document map[string]json.RawMessage

func (d document) set(field string, value any) (err error) {
	d[field], err = json.Marshal(value)
	return err
}

func (o object) id() string { return o.Path }

func (o object) internal() bool { return o.SystemOwned || o.Deleted }

func (o object) resource() provider.Resource {
	r := provider.Resource{
		ID: o.Path, Name: o.Name, Type: o.Type, NativeType: o.Type, Scope: o.ParentPath, Tags: plain(o.Tags),
		Version: strconv.Itoa(o.Revision), Incarnation: o.UniqueID,
	}
	for _, kind := range kinds {
		if kind.native == o.Type {
			r.Type = kind.common
		}
	}
	return r
}

func objectURL(policyPath string) string {
	return policyAPI + (&url.URL{Path: path.Clean(policyPath)}).EscapedPath()
}

func (m *Manager) readObject(ctx context.Context, policyPath string) (o object, doc document, err error) {
	body, err := call[json.RawMessage](ctx, m, http.MethodGet, objectURL(policyPath), nil)
	if err != nil {
		return o, nil, err
	}
	if err := errors.Join(json.Unmarshal(body, &o), json.Unmarshal(body, &doc)); err != nil || o.Path == "" {
		return o, nil, fmt.Errorf("%s is not a policy object", policyPath)
	}
	if o.Deleted {
		return o, nil, fmt.Errorf("%s: %w", policyPath, provider.ErrGone)
	}
	return o, doc, nil
}

// editor changes doc, and reports whether there is anything to write.
type editor func(o object, doc document) (changed bool, err error)

// editObject reads, edits and writes back. The document carries its revision, so
// a change in between is ErrConflict.
func (m *Manager) editObject(ctx context.Context, policyPath string, edit editor) error {
	o, doc, err := m.readObject(ctx, policyPath)
	if err != nil {
		return err
	}
	if changed, err := edit(o, doc); !changed || err != nil {
		return err
	}
	_, err = call[struct{}](ctx, m, http.MethodPut, objectURL(policyPath), doc)
	return err
}

// convergeObject is editObject for an edit that holds whatever others have done.
func (m *Manager) convergeObject(ctx context.Context, policyPath string, edit editor) error {
	return m.env.Retry(ctx, 0, func() (again bool, err error) {
		if err = m.editObject(ctx, policyPath, edit); errors.Is(err, provider.ErrConflict) {
			return true, provider.Mark(provider.ErrNotYet, err)
		}
		return false, err
	})
}

func retagDocument(o object, doc document, change provider.Change) (bool, error) {
	remove, add, err := difference(o.Tags, change)
	if err != nil || len(remove)+len(add) == 0 {
		return false, err
	}
	kept := slices.DeleteFunc(append([]scopedTag{}, o.Tags...), func(t scopedTag) bool { return slices.Contains(remove, t) })
	return true, doc.set("tags", append(kept, add...))
}
