//go:build e2e

package clouds_test

import (
	"net/netip"
	"os"
	"slices"
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/aws"
	"github.com/tagplane/tagplane/internal/provider/discover"
	"github.com/tagplane/tagplane/internal/testkit/moto"
	"github.com/tagplane/tagplane/inventory"
)

const region = "aws/" + moto.Region

func TestMoto(t *testing.T) {
	account := moto.Start(t)
	cloud := must(aws.Open(t.Context(), account, provider.Env{Getenv: os.Getenv}))(t)
	defer cloud.Close()
	inv := must(cloud.Discover(t.Context()))(t)
	must(discover.File(inv))(t)

	t.Run("a machine's life", func(t *testing.T) { machineLife(t, cloud, inv) })
	t.Run("tags on every kind", func(t *testing.T) {
		addOtherKinds(t, account, inv)
		tagEveryKind(t, cloud)
	})
}

func list(t *testing.T, cloud *aws.Cloud, types ...provider.Type) (found []provider.Resource) {
	t.Helper()
	for page, err := range cloud.List(t.Context(), provider.Query{Types: types}) {
		found = append(found, must(page, err)(t)...)
	}
	return found
}

func specs(inv *inventory.Inventory) (provider.MachineSpec, provider.VolumeSpec) {
	subnet := inv.Networks[1]
	zone := inventory.Compute{Meta: inventory.Meta{Name: subnet.Computes[0]}}
	volume := provider.VolumeSpec{
		Handle: provider.Handle{ID: "0b9c7a52-volume", Name: "data", Region: region}, Compute: zone, CapacityGB: 10,
	}
	address := subnet.CIDR.Addr().As4()
	address[3] = 77
	return provider.MachineSpec{
		Handle: provider.Handle{ID: "5d1e04f3-machine", Name: "web", Region: region},
		Labels: provider.Labels{Tags: tags("db:sql")}, Compute: zone,
		Flavor: inventory.Flavor{InstanceType: "t3.small"}, Image: inventory.Image{Image: moto.Image},
		BootDisk: provider.DiskSpec{CapacityGB: 30}, Disks: []provider.DiskSpec{{CapacityGB: 5}},
		Volumes: []provider.Handle{volume.Handle}, CloudConfig: "packages: [nginx]",
		Interfaces: []provider.InterfaceSpec{{
			Network: subnet, Address: netip.AddrFrom4(address), SecurityGroups: inv.SecurityGroups[:1], Tags: tags("side:front"),
		}},
	}, volume
}

func machineLife(t *testing.T, cloud *aws.Cloud, inv *inventory.Inventory) {
	ctx := t.Context()
	spec, volume := specs(inv)
	var made provider.Machine
	for range 2 {
		must(cloud.CreateVolume(ctx, volume))(t)
		made = must(cloud.CreateMachine(ctx, spec))(t)
	}
	if found := list(t, cloud, provider.VM, provider.Disk); len(found) != 4 || !found[0].Tags.Has(tags("db:sql")[0]) {
		t.Errorf("want a tagged instance and three disks, found %v", found)
	}
	if len(made.Interfaces) != 1 || made.Interfaces[0].Address != spec.Interfaces[0].Address {
		t.Errorf("made %+v", made)
	}
	for _, zone := range must(cloud.Discover(ctx))(t).Computes {
		here := zone.Name == spec.Compute.Name
		if here != (zone.Used.MemoryMB == 2048) || here != slices.Contains(zone.Managed, spec.ID) {
			t.Errorf("%s uses %v for %v", zone.Name, zone.Used, zone.Managed)
		}
	}

	spec.CloudID = made.CloudID
	check(t, cloud.SetPower(ctx, spec.Handle, false))
	if found, ok, err := cloud.FindMachine(ctx, spec.Handle); !ok || found.PoweredOn {
		t.Errorf("found %+v, %v", found, err)
	}
	check(t, cloud.DeleteMachine(ctx, spec.Handle))
	if left := list(t, cloud, provider.VM, provider.Disk); len(left) != 1 || left[0].Name != "data" {
		t.Errorf("want only the volume, found %v", left)
	}
	check(t, cloud.DeleteVolume(ctx, volume.Handle))
	if left := list(t, cloud, provider.VM, provider.Disk); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

// addOtherKinds makes what tagplane does not. The group starts an instance.
func addOtherKinds(t *testing.T, account inventory.Account, inv *inventory.Inventory) {
	ctx, config := t.Context(), sdk.Config{
		Region: moto.Region, BaseEndpoint: &account.Endpoint,
		Credentials: credentials.NewStaticCredentialsProvider("testing", "testing", ""),
	}
	name, subnets := new("extra"), []string{inv.Networks[0].ID, inv.Networks[1].ID}
	must(ec2.NewFromConfig(config).AllocateAddress(ctx, &ec2.AllocateAddressInput{Domain: "vpc"}))(t)
	must(elb.NewFromConfig(config).CreateLoadBalancer(ctx, &elb.CreateLoadBalancerInput{Name: name, Subnets: subnets}))(t)
	scaling := autoscaling.NewFromConfig(config)
	must(scaling.CreateLaunchConfiguration(ctx, &autoscaling.CreateLaunchConfigurationInput{
		LaunchConfigurationName: name, ImageId: new(moto.Image), InstanceType: new("t3.small"),
	}))(t)
	must(scaling.CreateAutoScalingGroup(ctx, &autoscaling.CreateAutoScalingGroupInput{
		AutoScalingGroupName: name, LaunchConfigurationName: name, VPCZoneIdentifier: &subnets[0],
		MinSize: new(int32(1)), MaxSize: new(int32(1)),
	}))(t)
}

func tagEveryKind(t *testing.T, cloud *aws.Cloud) {
	for _, kind := range []provider.Type{
		provider.VM, provider.Disk, provider.NIC, provider.PublicIP, provider.Network, "vpc",
		provider.SecurityGroup, provider.LoadBalancer, provider.ScaleSet,
	} {
		found := list(t, cloud, kind)
		if len(found) == 0 {
			t.Errorf("no %s was listed", kind)
			continue
		}
		r := found[0]
		for _, change := range []provider.Change{
			{Add: tags("keep:a b/ü", "change:b", "drop:c")},
			{Remove: tags("change:b", "drop:c"), Add: tags("change:d")},
		} {
			want := change.Apply(r.Tags)
			check(t, cloud.Write(t.Context(), r, change))
			if r = must(cloud.Read(t.Context(), r.ID))(t); !slices.Equal(r.Tags, want) {
				t.Errorf("%s has %v, want %v", r.ID, r.Tags, want)
			}
		}
	}
}
