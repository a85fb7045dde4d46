package aws

import (
	"cmp"
	"context"
	"iter"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

// kind is a type of resource that can be listed and tagged.
type kind struct {
	common, native provider.Type
	// prefix starts the local id of every resource of the kind.
	prefix string
	// list yields the resource with a local id, or all of them for "".
	list func(ctx context.Context, c *client, id string) provider.Listing
	// calls returns those that make an edit.
	calls func(ctx context.Context, c *client, id string, edit provider.Change) (provider.TagCalls, error)
}

// kinds are each read by their own Describe call. The Resource Groups Tagging
// API, which serves the other types, never lists what has never had a tag.
func kinds() []kind {
	return []kind{
		ec2Kind(provider.VM, "instance", "i-", "instance-id", (*client).existingInstances, func(i types.Instance) found {
			return found{id: i.InstanceId, scope: i.VpcId, tags: i.Tags, variant: variantOf(i)}
		}),
		ec2Kind(provider.Disk, "volume", "vol-", "volume-id", (*client).volumes, func(v types.Volume) found {
			return found{id: v.VolumeId, scope: v.AvailabilityZone, tags: v.Tags, machine: instanceOfVolume(v)}
		}),
		ec2Kind(provider.NIC, "network-interface", "eni-", "network-interface-id", (*client).interfaces, func(n types.NetworkInterface) found {
			return found{id: n.NetworkInterfaceId, scope: n.VpcId, tags: n.TagSet, machine: instanceOfInterface(n)}
		}),
		ec2Kind(provider.PublicIP, "elastic-ip", "eipalloc-", "allocation-id", (*client).addresses, func(a types.Address) found {
			return found{id: a.AllocationId, tags: a.Tags, name: a.PublicIp, machine: text(a.InstanceId)}
		}),
		ec2Kind(provider.Network, "subnet", "subnet-", "subnet-id", (*client).subnets, func(s types.Subnet) found {
			return found{id: s.SubnetId, scope: s.VpcId, tags: s.Tags}
		}),
		ec2Kind("vpc", "vpc", "vpc-", "vpc-id", (*client).vpcs, func(v types.Vpc) found {
			return found{id: v.VpcId, scope: v.VpcId, tags: v.Tags}
		}),
		ec2Kind(provider.SecurityGroup, "security-group", "sg-", "group-id", (*client).securityGroups, func(g types.SecurityGroup) found {
			return found{id: g.GroupId, scope: g.VpcId, tags: g.Tags, name: g.GroupName}
		}),
		{provider.LoadBalancer, "loadbalancer", "loadbalancer/", listBalancers, balancerCalls},
		{provider.ScaleSet, "auto-scaling-group", "autoScalingGroup:", listGroups, groupCalls},
	}
}

// variantOf names the stricter rules of an instance whose tags are in its metadata.
func variantOf(instance types.Instance) string {
	if options := instance.MetadataOptions; options != nil && options.InstanceMetadataTags == types.InstanceMetadataTagsStateEnabled {
		return dialect.InstanceWithMetadataTags
	}
	return ""
}

// instanceOfVolume returns "" for a volume that is detached, or that several instances share.
func instanceOfVolume(volume types.Volume) string {
	if len(volume.Attachments) != 1 {
		return ""
	}
	return text(volume.Attachments[0].InstanceId)
}

func instanceOfInterface(nic types.NetworkInterface) string {
	if nic.Attachment == nil {
		return ""
	}
	return text(nic.Attachment.InstanceId)
}

// found is what EC2's resources have in common.
type found struct {
	id, scope *string
	tags      []types.Tag
	// name is nil where only the Name tag gives one.
	name *string
	// machine is the instance that it is attached to, if any.
	machine string
	variant string
}

func ec2Kind[T any](
	common, native provider.Type, prefix, idFilter string,
	describe func(*client, context.Context, ...types.Filter) iter.Seq2[[]T, error], summarize func(T) found,
) kind {
	list := func(ctx context.Context, c *client, id string) provider.Listing {
		var filters []types.Filter
		if id != "" {
			filters = append(filters, filter(idFilter, id))
		}
		return provider.Resources(describe(c, ctx, filters...), func(item T) (provider.Resource, bool) {
			f := summarize(item)
			r := provider.Resource{
				ID: c.region + "/" + text(f.id), Name: cmp.Or(text(f.name), nameTag(f.tags), text(f.id)),
				Scope: text(f.scope), Tags: fromEC2(f.tags), Variant: f.variant,
			}
			if f.machine != "" {
				r.Parent = c.region + "/" + f.machine
			}
			return r, true
		})
	}
	calls := func(_ context.Context, c *client, id string, _ provider.Change) (provider.TagCalls, error) {
		return c.ec2Calls(id), nil
	}
	return kind{common, native, prefix, list, calls}
}

func fromEC2(tags []types.Tag) tag.Set {
	set := make(tag.Set, len(tags))
	for i, t := range tags {
		set[i] = tag.Tag{Key: text(t.Key), Value: text(t.Value)}
	}
	return tag.NewSet(set...)
}

// toEC2 always sends the value: without one, deleting ignores what it is.
func toEC2(tags tag.Set) []types.Tag {
	converted := make([]types.Tag, len(tags))
	for i, t := range tags {
		converted[i] = types.Tag{Key: &t.Key, Value: &t.Value}
	}
	return converted
}

func valueOf(tags []types.Tag, key string) string {
	for _, t := range tags {
		if text(t.Key) == key {
			return text(t.Value)
		}
	}
	return ""
}

func nameTag(tags []types.Tag) string { return valueOf(tags, "Name") }
