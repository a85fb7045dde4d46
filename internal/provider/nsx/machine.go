package nsx

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
)

const machineType = "VirtualMachine"

type machine struct {
	ExternalID string      `json:"external_id"`
	Name       string      `json:"display_name"`
	Type       string      `json:"type"`
	Tags       []scopedTag `json:"tags"`
}

func (vm machine) id() string { return vm.ExternalID }

func (vm machine) resource() provider.Resource {
	return provider.Resource{
		ID: vm.ExternalID, Name: vm.Name, Type: provider.VM, NativeType: machineType, Tags: plain(vm.Tags),
	}
}

// internal reports whether the machine is an edge, a manager or another system machine.
func (vm machine) internal() bool { return vm.Type != "" && vm.Type != "REGULAR" }

func (m *Manager) readMachine(ctx context.Context, id string) (machine, error) {
	found, err := fabric[machine](ctx, m, "virtual-machines", machineType, "external_id", id)
	if err != nil {
		return machine{}, err
	}
	for _, vm := range found {
		if vm.ExternalID == id {
			return vm, nil
		}
	}
	return machine{}, fmt.Errorf("machine %s: %w", id, provider.ErrGone)
}

// retagMachine changes one tag at a time. The call that takes all of a machine's
// tags at once has no precondition, and would wipe one that was added meanwhile.
func (m *Manager) retagMachine(ctx context.Context, id string, change provider.Change) error {
	vm, err := m.readMachine(ctx, id)
	if err != nil {
		return err
	}
	remove, add, err := difference(vm.Tags, change)
	if err != nil {
		return err
	}
	target := []operationTarget{{machineType, []string{id}}}
	attach := func(t scopedTag) operation { return operation{Tag: t, ApplyTo: target} }
	detach := func(t scopedTag) operation { return operation{Tag: t, RemoveFrom: target} }
	calls := provider.TagCalls{
		Add: func(ctx context.Context, tags tag.Set) error {
			return m.operateOnAll(ctx, vm.spell(tags), attach, detach)
		},
		Remove: func(ctx context.Context, tags tag.Set) error {
			return m.operateOnAll(ctx, vm.spell(tags), detach, attach)
		},
		Shows:  func(ctx context.Context, _ tag.Set) (bool, error) { return m.awaitTags(ctx, id, nil, add) },
		Excess: len(vm.Tags) + len(add) - maxTags,
	}
	if err := calls.Write(ctx, plain(add), plain(remove)); err != nil {
		return m.orGone(ctx, id, err)
	}
	// Whether a change was lost is for the caller's own read to say.
	_, err = m.awaitTags(ctx, id, remove, add)
	return err
}

// spell returns tags as the machine held them, or else as NSX is to hold them.
func (vm machine) spell(tags tag.Set) (spelled []scopedTag) {
	for _, t := range tags {
		held := slices.DeleteFunc(slices.Clone(vm.Tags), func(s scopedTag) bool { return s.plain() != t })
		if len(held) == 0 {
			held = append(held, scoped(t))
		}
		spelled = append(spelled, held...)
	}
	return spelled
}

// operateOnAll does an operation for each tag or, if one fails, reverses those that were done.
func (m *Manager) operateOnAll(ctx context.Context, tags []scopedTag, do, reverse func(scopedTag) operation) error {
	for i, t := range tags {
		err := m.operate(ctx, do(t))
		if err == nil {
			continue
		}
		for _, done := range tags[:i] {
			err = errors.Join(err, m.operate(ctx, reverse(done)))
		}
		return err
	}
	return nil
}

// awaitTags gives the inventory a moment to show a change, and reports whether it does.
func (m *Manager) awaitTags(ctx context.Context, id string, removed, added []scopedTag) (shown bool, err error) {
	if len(removed)+len(added) == 0 {
		return true, nil
	}
	err = m.env.WaitBestEffort(ctx, 10*time.Second, func() (bool, error) {
		vm, err := m.readMachine(ctx, id)
		held := func(t scopedTag) bool { return slices.Contains(vm.Tags, t) }
		missing := func(t scopedTag) bool { return !held(t) }
		shown = !slices.ContainsFunc(removed, held) && !slices.ContainsFunc(added, missing)
		return shown, err
	})
	return shown, err
}

// orGone explains a failed operation if the machine has vanished.
func (m *Manager) orGone(ctx context.Context, id string, failed error) error {
	if _, err := m.readMachine(ctx, id); errors.Is(err, provider.ErrGone) {
		return err
	}
	return failed
}

type operation struct {
	Tag        scopedTag         `json:"tag"`
	ApplyTo    []operationTarget `json:"apply_to,omitempty"`
	RemoveFrom []operationTarget `json:"remove_from,omitempty"`
}

type operationTarget struct {
	Type string   `json:"resource_type"`
	IDs  []string `json:"resource_ids"`
}

type operationStatus struct {
	Status     string         `json:"status"`
	ApplyTo    []targetStatus `json:"apply_to"`
	RemoveFrom []targetStatus `json:"remove_from"`
}

type targetStatus struct {
	Resources []struct {
		Status  string `json:"tag_status"`
		Details string `json:"details"`
	} `json:"resource_tag_status"`
}

// outcome also looks at each machine, whose failure may sit inside a success.
func (s operationStatus) outcome() (done bool, err error) {
	for _, target := range slices.Concat(s.ApplyTo, s.RemoveFrom) {
		for _, r := range target.Resources {
			if strings.EqualFold(r.Status, "Error") {
				return true, fmt.Errorf("NSX reports: %s", r.Details)
			}
		}
	}
	if strings.EqualFold(s.Status, "Error") {
		return true, errors.New("NSX reports an error, with no details")
	}
	return strings.EqualFold(s.Status, "Success"), nil
}

func (m *Manager) operate(ctx context.Context, op operation) error {
	path := policyAPI + "/infra/tags/tag-operations/tagplane-" + strings.ToLower(rand.Text())
	_, err := call[struct{}](ctx, m, http.MethodPut, path, op)
	if err == nil {
		err = m.env.Await(ctx, "NSX to finish", 2*time.Minute, func() (bool, error) {
			status, err := call[operationStatus](ctx, m, http.MethodGet, path+"/status", nil)
			if errors.Is(err, provider.ErrGone) {
				return false, nil // another node of the cluster has not heard of it yet
			} else if err != nil {
				return false, err
			}
			return status.outcome()
		})
	}
	if err != nil {
		return fmt.Errorf("tag %q: %w", op.Tag.plain(), err)
	}
	return nil
}
