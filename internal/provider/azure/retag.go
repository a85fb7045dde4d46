package azure

import (
	"context"
	"errors"
	"fmt"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure/armclient"
)

// retagParts edits the disks, interfaces and addresses that were made for a
// machine. One that somebody has replaced is theirs.
func (p *Provider) retagParts(ctx context.Context, h provider.Handle, id string, change provider.Retagging) error {
	vm, err := p.machine(ctx, id)
	if err != nil {
		return err
	}
	var failures []error
	retagPart := func(k kind, role string, edit provider.Change) {
		part := k.id(p.groupOf(id), partName(h, role))
		e, err := armclient.Get[envelope[struct{}]](ctx, p.client, k.at(part))
		if err == nil && (e.carries(h) || e.isPartOf(h)) {
			err = p.retag(ctx, part, edit)
		}
		failures = append(failures, unlessGone(err))
	}
	retagPart(disks, "boot", change.Change)
	for i := range vm.Properties.Storage.DataDisks {
		retagPart(disks, diskRole(i, false), change.Change)
		retagPart(disks, diskRole(i, true), change.Change)
	}
	for i := range vm.Properties.Network.Interfaces {
		retagPart(interfaces, fmt.Sprint("nic", i), change.OfInterface(i))
		retagPart(publicIPs, fmt.Sprint("ip", i), change.Change)
	}
	return errors.Join(failures...)
}
