package nsx

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tagplane/tagplane/internal/provider"
)

// ReplicateTags implements provider.Replicator.
func (m *Manager) ReplicateTags(ctx context.Context, vm provider.Machine, change provider.Retagging) error {
	err := m.retagMachine(ctx, vm.InstanceUUID, change.Change)
	if errors.Is(err, provider.ErrGone) {
		return notSeen("machine " + vm.Name)
	} else if err != nil {
		return fmt.Errorf("machine %s in NSX: %w", vm.Name, err)
	}
	for i, edit := range change.Interfaces {
		if edit.IsEmpty() {
			continue
		}
		if err := m.retagPort(ctx, vm, i, edit); err != nil {
			return err
		}
	}
	return nil
}

func notSeen(what string) error {
	return provider.Mark(provider.ErrNotYet, fmt.Errorf("NSX has not seen %s", what))
}

// vif is a machine's interface as NSX sees it.
type vif struct {
	ExternalID   string `json:"external_id"`
	Owner        string `json:"owner_vm_id"`
	MAC          string `json:"mac_address"`
	AttachmentID string `json:"lport_attachment_id"`
}

func (v vif) id() string { return v.ExternalID }

func (m *Manager) findVIF(ctx context.Context, vm provider.Machine, index int) (vif, error) {
	if index >= len(vm.Interfaces) {
		return vif{}, provider.Refusef("machine %s has no interface %d", vm.Name, index)
	}
	found, err := fabric[vif](ctx, m, "vifs", "VirtualNetworkInterface", "owner_vm_id", vm.InstanceUUID)
	if err != nil {
		return vif{}, err
	}
	for _, v := range found {
		if v.Owner == vm.InstanceUUID && strings.EqualFold(v.MAC, vm.Interfaces[index].MAC) && v.AttachmentID != "" {
			return v, nil
		}
	}
	return vif{}, notSeen(fmt.Sprintf("interface %d of %s on a segment", index, vm.Name))
}

func (m *Manager) retagPort(ctx context.Context, vm provider.Machine, index int, change provider.Change) error {
	v, err := m.findVIF(ctx, vm, index)
	if err != nil {
		return err
	}
	ports, err := provider.All(searchLocal(ctx, m, "SegmentPort", term("attachment.id", v.AttachmentID)))
	if err != nil {
		return err
	}
	for _, port := range ports {
		if port.Attachment.ID != v.AttachmentID {
			continue // search also matches parts of words
		}
		err := m.convergeObject(ctx, port.Path, func(o object, doc document) (bool, error) {
			return retagDocument(o, doc, change)
		})
		if !errors.Is(err, provider.ErrGone) {
			return err
		}
	}
	return notSeen(fmt.Sprintf("the port of interface %d of %s", index, vm.Name))
}
