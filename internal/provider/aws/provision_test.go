package aws_test

import (
	"errors"
	"net/netip"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/aws/awstest"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/inventory"
)

func handle(name string) provider.Handle {
	return provider.Handle{ID: "id-of-" + name, Name: name, Region: "aws/" + awstest.Region}
}

func named(name string) inventory.Meta { return inventory.Meta{Name: name} }

func volumeSpec() provider.VolumeSpec {
	return provider.VolumeSpec{
		Handle: handle("data"), Labels: provider.Labels{Tags: tags("tagplane.id:id-of-data")}, CapacityGB: 10,
		Compute: inventory.Compute{Meta: named("us-east-1b")}, Storage: inventory.StorageProfile{Meta: named("io2")},
	}
}

// machineSpec has a boot disk, a further disk, the volume and two interfaces.
func machineSpec() provider.MachineSpec {
	subnet := inventory.Network{Meta: inventory.Meta{Name: "app-b", ID: "another-tools-id"}}
	groups := []inventory.SecurityGroup{{Meta: named("web")}}
	return provider.MachineSpec{
		Handle:  handle("web"),
		Labels:  provider.Labels{Tags: tags("db:sql", "tagplane.id:id-of-web"), Standard: tags("tagplane.id:id-of-web")},
		Compute: inventory.Compute{Meta: inventory.Meta{Name: "second", ID: "use1-az1"}},
		Flavor:  inventory.Flavor{InstanceType: awstest.InstanceType}, Image: inventory.Image{Image: "ubuntu"},
		BootDisk: provider.DiskSpec{CapacityGB: 20}, Disks: []provider.DiskSpec{{CapacityGB: 5}},
		Volumes: []provider.Handle{handle("data")},
		Interfaces: []provider.InterfaceSpec{
			{Network: subnet, Address: netip.MustParseAddr("10.0.1.7"), SecurityGroups: groups},
			{Network: subnet, Tags: tags("side:back")},
		},
		CloudConfig:  "packages: [nginx]",
		RemoteAccess: provider.RemoteAccess{Authentication: provider.AuthKeyPairName, KeyPair: "ops"},
	}
}

func TestAMachinesLife(t *testing.T) {
	fake, cloud := start(t)
	ctx, spec := t.Context(), machineSpec()
	volume, err := cloud.CreateVolume(ctx, volumeSpec())
	must(t, err)
	made, err := cloud.CreateMachine(ctx, spec)
	must(t, err)
	if !made.PoweredOn || made.Interfaces[0].Address != spec.Interfaces[0].Address ||
		fake.Field(volume.CloudID, "device") != "/dev/sdg" {
		t.Errorf("made %+v, with the volume at %q", made, fake.Field(volume.CloudID, "device"))
	}
	for name, want := range map[string]string{
		"KeyName": "ops", "BlockDeviceMapping.1.Ebs.VolumeSize": "20", "NetworkInterface.1.SecurityGroupId.1": "sg-00000004",
		"UserData": "I2Nsb3VkLWNvbmZpZwpwYWNrYWdlczogW25naW54XQ==", // with #cloud-config in front
	} {
		if got := fake.Request(made.CloudID).Get(name); got != want {
			t.Errorf("%s = %q, want %q", name, got, want)
		}
	}
	instance, back := awstest.Region+"/"+made.CloudID, awstest.Region+"/"+made.Interfaces[1].CloudID
	providertest.WantTags(t, fake, instance, "Name:web", "db:sql", "tagplane.id:id-of-web")
	providertest.WantTags(t, fake, back, "db:sql", "side:back", "tagplane.id:id-of-web")

	spec.CloudID = made.CloudID
	must(t, cloud.RetagMachine(ctx, spec.Handle, provider.Retagging{
		Change:     provider.Change{Remove: tags("db:sql", "Name:other"), Add: tags("db:nosql")},
		Interfaces: []provider.Change{{}, {Remove: tags("side:back", "db:sql")}},
	}))
	providertest.WantTags(t, fake, instance, "Name:web", "db:nosql", "tagplane.id:id-of-web")
	providertest.WantTags(t, fake, back, "tagplane.id:id-of-web")

	for _, on := range []bool{false, false, true} {
		must(t, cloud.SetPower(ctx, spec.Handle, on))
		if found, ok, err := cloud.FindMachine(ctx, spec.Handle); !ok || found.PoweredOn != on {
			t.Errorf("after power %v found %+v, %v", on, found, err)
		}
	}

	providertest.WantError(t, cloud.DeleteVolume(ctx, handle("data")), provider.ErrNotYet, "VolumeInUse")
	for range 2 {
		must(t, cloud.DeleteMachine(ctx, spec.Handle))
	}
	providertest.WantError(t, cloud.SetPower(ctx, spec.Handle, true), provider.ErrGone, "web")
	if left := list(t, cloud, provider.VM, provider.Disk, provider.NIC); len(left) != 1 || left[0].Name != "data" {
		t.Errorf("want only the volume, found %v", left)
	}
}

// Each request that changes something is lost once, before or after it takes effect.
func TestCreationConvergesAfterEveryFault(t *testing.T) {
	for _, fate := range []providertest.Fate{providertest.LoseRequest, providertest.LoseAnswer} {
		fake, cloud := start(t)
		lost := map[string]bool{}
		fake.Decide(func(action string) providertest.Fate {
			if strings.HasPrefix(action, "Describe") || lost[action] {
				return providertest.Serve
			}
			lost[action] = true
			return fate
		})
		providertest.Persist(t, func() error { _, err := cloud.CreateVolume(t.Context(), volumeSpec()); return err })
		providertest.Persist(t, func() error { _, err := cloud.CreateMachine(t.Context(), machineSpec()); return err })
		if made := list(t, cloud, provider.VM, provider.Disk, provider.NIC); len(made) != 6 {
			t.Errorf("want an instance, three disks and two interfaces, found %v", made)
		}
		providertest.Persist(t, func() error { return cloud.DeleteMachine(t.Context(), handle("web")) })
		providertest.Persist(t, func() error { return cloud.DeleteVolume(t.Context(), handle("data")) })
		if left := list(t, cloud, provider.VM, provider.Disk, provider.NIC); len(left) > 0 || len(lost) != 6 {
			t.Errorf("after faults in %v there is still %v", lost, left)
		}
	}
}

func TestRollingBackFindsAnInstanceThatDoesNotShowYet(t *testing.T) {
	fake, cloud := start(t)
	fake.Decide(func(action string) providertest.Fate {
		if action == "RunInstances" {
			return providertest.LoseAnswer
		}
		return providertest.Serve
	})
	if _, err := cloud.CreateMachine(t.Context(), machineSpec()); err == nil {
		t.Fatal("the lost answer went unnoticed")
	}
	must(t, cloud.DeleteMachine(t.Context(), handle("web")))
	if left := list(t, cloud, provider.VM, provider.Disk, provider.NIC); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestCopiesOfOurTagsAreLeftAlone(t *testing.T) {
	fake, cloud := start(t)
	fake.Create("restored", tags("Name:web", "tagplane.id:id-of-web"))
	fake.SetField(fake.Add("volume", "restored", tags("tagplane.id:id-of-data")), "snapshot", "snap-1")
	stranger := handle("web")
	stranger.CloudID = strings.TrimPrefix(fake.Create("stranger", tags("tagplane.id:another")), awstest.Region+"/")
	must(t, cloud.DeleteMachine(t.Context(), handle("web")))
	providertest.WantError(t, cloud.DeleteMachine(t.Context(), stranger), provider.ErrUnsure, "id-of-web")
	must(t, cloud.DeleteVolume(t.Context(), handle("data")))
	if left := list(t, cloud, provider.VM, provider.Disk); len(left) != 3 {
		t.Errorf("left only %v", left)
	}
}

func TestRefusalsMakeNothing(t *testing.T) {
	_, cloud := start(t)
	for words, spoil := range map[string]func(*provider.MachineSpec){
		"not 4294967304":           func(s *provider.MachineSpec) { s.BootDisk.CapacityGB = 1<<32 + 8 },
		"instanceType":             func(s *provider.MachineSpec) { s.Flavor.InstanceType = "" },
		"for InstanceType":         func(s *provider.MachineSpec) { s.Flavor.InstanceType = "t3.smol" },
		`no image "debian"`:        func(s *provider.MachineSpec) { s.Image.Image = "debian" },
		"InvalidAMIID.NotFound":    func(s *provider.MachineSpec) { s.Image.Image = "ami-0123456789" },
		"not an availability zone": func(s *provider.MachineSpec) { s.Compute.ID = "" },
		"lies in us-east-1a":       func(s *provider.MachineSpec) { s.Interfaces[1].Network.Name = "app-a" },
		`no subnet "dmz"`:          func(s *provider.MachineSpec) { s.Interfaces[1].Network.Name = "dmz" },
		`no security group "db"`:   func(s *provider.MachineSpec) { s.Interfaces[0].SecurityGroups[0].Name = "db" },
		"with one interface":       func(s *provider.MachineSpec) { s.Interfaces[0].PublicAddress = true },
		"EBS volume type":          func(s *provider.MachineSpec) { s.BootDisk.Storage.StoragePolicy = "raid1" },
		"AWS allows 16384":         func(s *provider.MachineSpec) { s.CloudConfig = provider.Secret(strings.Repeat("x", 16380)) },
	} {
		spec := machineSpec()
		spoil(&spec)
		_, err := cloud.CreateMachine(t.Context(), spec)
		providertest.WantError(t, err, provider.ErrRefused, words)
		if errors.Is(err, provider.ErrGone) {
			t.Errorf("%v passes for a deleted machine", err)
		}
	}
	if made := list(t, cloud, provider.VM); len(made) > 0 {
		t.Errorf("made %v", made)
	}
}

func TestAMachinesOwnPartsGetItsTags(t *testing.T) {
	fake, cloud := start(t)
	ctx, spec := t.Context(), machineSpec()
	_, err := cloud.CreateVolume(ctx, volumeSpec())
	must(t, err)
	made, err := cloud.CreateMachine(ctx, spec)
	must(t, err)
	spec.CloudID = made.CloudID
	fake.Add("volume", "restored", tags("db:sql", "tagplane.id:id-of-web"))
	fake.SetField(made.CloudID, "metadata tags", "enabled")

	var respelled string
	must(t, cloud.RetagMachine(ctx, spec.Handle, provider.Retagging{
		Change:      provider.Change{Remove: tags("db:sql"), Add: tags("Cost Center:R&D")},
		OnRespelled: func(_, written string) { respelled = written },
	}))
	providertest.WantTags(t, fake, awstest.Region+"/"+made.CloudID, "Name:web", respelled+":R&D", "tagplane.id:id-of-web")
	for _, part := range list(t, cloud, provider.Disk, provider.NIC) {
		own := part.Parent != "" && part.Name != "data"
		if part.Tags.HasKey("Cost Center") != own || own && part.Tags.HasKey("db") {
			t.Errorf("%s, attached to %q, has %v", part.ID, part.Parent, part.Tags)
		}
	}
}

func TestAriasProperties(t *testing.T) {
	_, cloud := start(t)
	providertest.HoldAgainstAria(t, cloud.Properties(), "Cloud.AWS.EC2.Instance", "Cloud.AWS.Volume",
		"dedicatedInstance", "iamInstanceProfileName", "iops", "volumeType", "networks.assignPublicIpAddress")
}

func TestPropertiesReachTheLaunch(t *testing.T) {
	fake, cloud := start(t)
	spec := machineSpec()
	spec.Volumes = nil
	spec.Image = inventory.Image{Meta: inventory.Meta{ID: awstest.Image}, Image: "since-renamed"}
	spec.Dedicated = true
	spec.InstanceProfile = "web"
	spec.BootDisk.Encrypted = true
	spec.Disks[0].Persistent = true
	spec.Disks[0].Options = provider.DiskOptions{VolumeType: "io2", IOPS: 400}
	made, err := cloud.CreateMachine(t.Context(), spec)
	must(t, err)
	for name, want := range map[string]string{
		"ImageId": awstest.Image, "Placement.Tenancy": "dedicated", "IamInstanceProfile.Name": "web",
		"BlockDeviceMapping.1.Ebs.Encrypted": "true", "BlockDeviceMapping.2.Ebs.DeleteOnTermination": "false",
		"BlockDeviceMapping.2.Ebs.VolumeType": "io2", "BlockDeviceMapping.2.Ebs.Iops": "400",
	} {
		if got := fake.Request(made.CloudID).Get(name); got != want {
			t.Errorf("%s = %q, want %q", name, got, want)
		}
	}
	spec.Disks[0].Options.VolumeType = "gp2"
	providertest.WantError(t, cloud.CheckMachine(spec), provider.ErrRefused, "iops needs")
}
