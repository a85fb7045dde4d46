package nsx

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
)

// JoinGroups implements provider.GroupKeeper.
func (m *Manager) JoinGroups(ctx context.Context, vm provider.Machine, interfaces []provider.InterfaceSpec) error {
	for i, spec := range interfaces {
		if len(spec.SecurityGroups) == 0 {
			continue
		}
		v, err := m.findVIF(ctx, vm, i)
		if err != nil {
			return err
		}
		for _, group := range spec.SecurityGroups {
			err := m.editMembers(ctx, group, func(members []string) []string {
				if slices.Contains(members, v.ExternalID) {
					return members
				}
				return append(members, v.ExternalID)
			})
			if errors.Is(err, provider.ErrGone) {
				return provider.Refusef("NSX has no group %q", group.Name)
			} else if err != nil {
				return fmt.Errorf("joining the NSX group %q: %w", group.Name, err)
			}
		}
	}
	return nil
}

// LeaveGroups implements provider.GroupKeeper.
func (m *Manager) LeaveGroups(ctx context.Context, vm provider.Machine, interfaces []provider.InterfaceSpec) error {
	if vm.InstanceUUID == "" {
		return nil // it was never made
	}
	// An interface's external id is its machine's, a dash and its device key.
	ours := func(member string) bool { return strings.HasPrefix(member, vm.InstanceUUID+"-") }
	for _, spec := range interfaces {
		for _, group := range spec.SecurityGroups {
			err := m.editMembers(ctx, group, func(members []string) []string { return slices.DeleteFunc(members, ours) })
			if err != nil && !errors.Is(err, provider.ErrGone) {
				return fmt.Errorf("leaving the NSX group %q: %w", group.Name, err)
			}
		}
	}
	return nil
}

func (m *Manager) groupPath(ctx context.Context, group inventory.SecurityGroup) (string, error) {
	if isPath(group.ID) {
		return group.ID, nil
	}
	found, err := provider.All(searchLocal(ctx, m, "Group", term("display_name", group.Name)))
	found = slices.DeleteFunc(found, func(o object) bool { return o.Name != group.Name || o.Deleted })
	switch {
	case err != nil:
		return "", err
	case len(found) == 0:
		return "", provider.ErrGone
	case len(found) > 1:
		return "", provider.Refusef("%d groups have this name; give the security group its path as id", len(found))
	}
	return found[0].Path, nil
}

// editMembers adds to or removes from the interfaces that a group names one by one.
func (m *Manager) editMembers(ctx context.Context, group inventory.SecurityGroup, edit func([]string) []string) error {
	path, err := m.groupPath(ctx, group)
	if err != nil {
		return err
	}
	return m.convergeObject(ctx, path, func(_ object, doc document) (bool, error) {
		var criteria []document
		if raw := doc["expression"]; raw != nil {
			if err := json.Unmarshal(raw, &criteria); err != nil {
				return false, err
			}
		}
		criteria, changed, err := withMembers(criteria, edit)
		if !changed || err != nil {
			return false, err
		}
		return true, doc.set("expression", criteria)
	})
}

const (
	memberListType = `"ExternalIDExpression"`
	interfaceType  = `"VirtualNetworkInterface"`
)

// withMembers edits a group's criteria, which alternate with the operators that
// join them. NSX allows one list of interfaces, and not an empty one.
func withMembers(criteria []document, edit func([]string) []string) ([]document, bool, error) {
	at := slices.IndexFunc(criteria, func(d document) bool {
		return string(d["resource_type"]) == memberListType && string(d["member_type"]) == interfaceType
	})
	var before []string
	if at >= 0 {
		if err := json.Unmarshal(criteria[at]["external_ids"], &before); err != nil {
			return nil, false, err
		}
	}
	after := edit(slices.Clone(before))
	switch {
	case len(after) == len(before):
		return criteria, false, nil
	case len(after) == 0:
		from := max(at-1, 0)
		return slices.Delete(criteria, from, min(from+2, len(criteria))), true, nil
	case at < 0:
		if len(criteria) > 0 {
			criteria = append(criteria, document{
				"resource_type": []byte(`"ConjunctionOperator"`), "conjunction_operator": []byte(`"OR"`),
			})
		}
		at = len(criteria)
		criteria = append(criteria, document{"resource_type": []byte(memberListType), "member_type": []byte(interfaceType)})
	}
	return criteria, true, criteria[at].set("external_ids", after)
}
