package aws

import (
	"context"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

// tagInterfaces comes after the launch, which can only give all of them the same tags.
func (c *client) tagInterfaces(ctx context.Context, instance types.Instance, specs []provider.InterfaceSpec) error {
	nics := inDeviceOrder(instance)
	for i, spec := range specs {
		if len(spec.Tags) == 0 {
			continue
		}
		if i >= len(nics) {
			return provider.Refusef("instance %s has no interface %d", text(instance.InstanceId), i)
		}
		if err := c.ec2Calls(text(nics[i].NetworkInterfaceId)).Add(ctx, spec.Tags); err != nil {
			return rekind(err, provider.ErrNotYet)
		}
	}
	return nil
}

// retag edits the tags of a resource that holds these now.
func (c *client) retag(ctx context.Context, id string, held []types.Tag, change provider.Change) error {
	return write(ctx, c.ec2Calls(id), fromEC2(held), change)
}

// retagInstance edits an instance and the disks and interfaces of its launch: those
// that are attached to it and carry its id.
func (c *client) retagInstance(ctx context.Context, h provider.Handle, instance types.Instance, change provider.Retagging) error {
	id := text(instance.InstanceId)
	own, err := spellFor(instance, change)
	if err != nil {
		return err
	}
	if err := c.retag(ctx, id, instance.Tags, own); err != nil {
		return err
	}
	carriesID := filter("tag:"+provider.IDKey, h.ID)
	volumes, volumesErr := provider.All(c.volumes(ctx, carriesID))
	nics, nicsErr := provider.All(c.interfaces(ctx, carriesID))
	failures := []error{volumesErr, nicsErr}
	// A part that has just gone is not the instance gone.
	retagPart := func(id *string, held []types.Tag, edit provider.Change) {
		failures = append(failures, rekind(c.retag(ctx, text(id), held, edit), provider.ErrNotYet))
	}
	for _, volume := range volumes {
		if instanceOfVolume(volume) == id {
			retagPart(volume.VolumeId, volume.Tags, change.Change)
		}
	}
	for i, attached := range inDeviceOrder(instance) {
		at := slices.IndexFunc(nics, func(nic types.NetworkInterface) bool {
			return text(nic.NetworkInterfaceId) == text(attached.NetworkInterfaceId)
		})
		if at >= 0 {
			retagPart(nics[at].NetworkInterfaceId, nics[at].TagSet, change.OfInterface(i))
		}
	}
	return errors.Join(failures...)
}

// spellFor returns the change as the instance takes it. Someone may have put its
// tags in its metadata since it was made.
func spellFor(instance types.Instance, change provider.Retagging) (provider.Change, error) {
	if variantOf(instance) == "" {
		return change.Change, nil
	}
	rules, _ := dialect.Named("aws")
	rules = rules.ForType(variantOf(instance))
	added, err := rules.Render(change.Add, dialect.Options{OnCollision: dialect.Refuse})
	if err != nil {
		return provider.Change{}, provider.Mark(provider.ErrRefused, err)
	}
	spelled := provider.Change{Add: added.Tags}
	for _, t := range change.Remove {
		spelled.Remove = append(spelled.Remove, rules.Sanitize(t))
	}
	held := fromEC2(instance.Tags)
	for _, entry := range added.Entries {
		key := entry.Written.Key
		if key == entry.Given.Key {
			continue
		}
		occupied := func(t tag.Tag) bool { return t.Key == key && t != entry.Written && !spelled.Remove.Has(t) }
		if slices.ContainsFunc(held, occupied) {
			return provider.Change{}, provider.Refusef("the instance's tags are in its metadata, which takes %q only as %q, and it has that key",
				entry.Given.Key, key)
		}
		if change.OnRespelled != nil {
			change.OnRespelled(entry.Given.Key, key)
		}
	}
	return spelled, nil
}
