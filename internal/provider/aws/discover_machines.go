package aws

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
)

// machines lists the instances, running or stopped, of the zones that were imported.
func (s regionImport) machines(ctx context.Context, instances []types.Instance, sizes map[string]inventory.Size) error {
	if len(instances) == 0 {
		return nil
	}
	volumes, err := provider.All(s.api.volumes(ctx))
	if err := provider.WarnDenied(s.inv, "the sizes of volumes", err); err != nil {
		return err
	}
	storageGB := map[string]int64{}
	for _, volume := range volumes {
		for _, attachment := range volume.Attachments {
			storageGB[text(attachment.InstanceId)] += int64(aws.ToInt32(volume.Size))
		}
	}
	networks := map[string]string{}
	for _, network := range s.inv.Networks {
		networks[network.ID] = network.Name
	}
	var machines []inventory.Machine
	for _, instance := range instances {
		if instance.Placement == nil || s.inv.Compute(s.region, text(instance.Placement.AvailabilityZone)) == nil {
			continue
		}
		machine := inventory.Machine{
			Meta: metaOf(instance.InstanceId, instance.Tags), Region: s.region, Compute: text(instance.Placement.AvailabilityZone),
			Size: sizes[string(instance.InstanceType)], StorageGB: storageGB[text(instance.InstanceId)], Tags: fromEC2(instance.Tags),
		}
		subnets := []*string{instance.SubnetId}
		for _, card := range instance.NetworkInterfaces {
			subnets = append(subnets, card.SubnetId)
		}
		for _, id := range subnets {
			if name, ok := networks[text(id)]; ok {
				machine.Networks = append(machine.Networks, name)
			}
		}
		machines = append(machines, machine)
	}
	provider.AddMachines(s.inv, machines)
	return nil
}
