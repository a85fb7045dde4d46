package nsx

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/rest"
	"github.com/tagplane/tagplane/tag"
)

const maxTags = 30

// scopedTag is a tag as NSX holds it. Either half may be empty.
type scopedTag struct {
	Scope string `json:"scope"`
	Tag   string `json:"tag"`
}

func scoped(t tag.Tag) scopedTag {
	if t.Value == "" {
		return scopedTag{Tag: t.Key}
	}
	return scopedTag{t.Key, t.Value}
}

func (s scopedTag) plain() tag.Tag {
	if s.Scope == "" {
		return tag.Tag{Key: s.Tag}
	}
	return tag.Tag{Key: s.Scope, Value: s.Tag}
}

func plain(held []scopedTag) tag.Set {
	var tags tag.Set
	for _, s := range held {
		if s != (scopedTag{}) {
			tags = append(tags, s.plain())
		}
	}
	return tag.NewSet(tags...)
}

// difference returns which of the held tags must go and which new ones must come.
func difference(held []scopedTag, change provider.Change) (remove, add []scopedTag, err error) {
	for _, s := range held {
		if change.Remove.Has(s.plain()) && !change.Add.Has(s.plain()) {
			remove = append(remove, s)
		}
	}
	for _, t := range slices.DeleteFunc(tag.NewSet(change.Add...), plain(held).Has) {
		add = append(add, scoped(t))
	}
	if n := len(held) - len(remove) + len(add); n > maxTags && len(add) > 0 {
		return nil, nil, provider.Refusef("it would have %d tags, and NSX allows %d", n, maxTags)
	}
	return remove, add, nil
}

// kinds are the policy objects that can be listed and tagged.
var kinds = []struct {
	native provider.Type
	common provider.Type
}{
	{"Segment", provider.Network},
	{"SegmentPort", provider.NIC},
	{"Group", provider.SecurityGroup},
	{"LBService", provider.LoadBalancer},
}

// List yields machines, whose ID is their external id, and policy objects, whose
// ID is their path. What NSX made for itself is left out.
func (m *Manager) List(ctx context.Context, q provider.Query) provider.Listing {
	var listings []provider.Listing
	if q.Wants(provider.VM, machineType) {
		machines := pages[machine](ctx, m, policyAPI+"/infra/realized-state/virtual-machines", url.Values{"sort_by": {"external_id"}})
		listings = append(listings, provider.Resources(machines,
			func(vm machine) (provider.Resource, bool) { return vm.resource(), !vm.internal() }))
	}
	for _, kind := range kinds {
		if q.Wants(kind.common, kind.native) {
			listings = append(listings, provider.Resources(searchLocal(ctx, m, string(kind.native)),
				func(o object) (provider.Resource, bool) { return o.resource(), !o.internal() }))
		}
	}
	return provider.Chain(listings...)
}

func isPath(id string) bool { return strings.HasPrefix(id, "/") }

// Read implements provider.Tagger.
func (m *Manager) Read(ctx context.Context, id string) (provider.Resource, error) {
	if isPath(id) {
		o, _, err := m.readObject(ctx, id)
		return o.resource(), err
	}
	vm, err := m.readMachine(ctx, id)
	return vm.resource(), err
}

// Write implements provider.Tagger.
func (m *Manager) Write(ctx context.Context, current provider.Resource, change provider.Change) error {
	if !isPath(current.ID) {
		return m.retagMachine(ctx, current.ID, change)
	}
	err := m.editObject(ctx, current.ID, func(o object, doc document) (bool, error) {
		if o.resource().Version != current.Version {
			return false, fmt.Errorf("%s: %w", current.ID, provider.ErrConflict)
		}
		return retagDocument(o, doc, change)
	})
	return rest.MarkInvalid(err)
}
