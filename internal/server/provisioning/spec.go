package provisioning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// errUnknown marks a property that needs what provisioning has not told yet.
var errUnknown = errors.New("a value is not known yet")

// resourceSpec is what to ask a cloud for: a machine or a volume.
type resourceSpec struct {
	machine *provider.MachineSpec
	volume  *provider.VolumeSpec
	// properties are the template's, with secrets masked.
	properties *source.Node
}

func (s resourceSpec) handle() provider.Handle {
	if s.machine != nil {
		return s.machine.Handle
	}
	return s.volume.Handle
}

func (s resourceSpec) check(cloud provider.Provisioner) error {
	if s.machine != nil {
		return cloud.CheckMachine(*s.machine)
	}
	return cloud.CheckVolume(*s.volume)
}

// review names the properties that a cloud would drop.
func (s resourceSpec) review(cloud provider.Provisioner) diag.List {
	if s.machine != nil {
		return cloud.Properties().ReviewMachine(s.properties)
	}
	return cloud.Properties().ReviewVolume(s.properties)
}

// persistentDisks counts a machine's own disks that outlive it.
func (s resourceSpec) persistentDisks() (n int) {
	if s.machine == nil {
		return 0
	}
	for _, disk := range s.machine.Disks {
		if disk.Persistent {
			n++
		}
	}
	return n
}

// create returns the handle with what the cloud has added to it.
func (s resourceSpec) create(ctx context.Context, cloud provider.Provisioner) (provider.Handle, *provider.Machine, error) {
	h := s.handle()
	if s.machine != nil {
		machine, err := cloud.CreateMachine(ctx, *s.machine)
		h.CloudID = machine.CloudID
		h.Incarnation = machine.Incarnation
		return h, &machine, err
	}
	volume, err := cloud.CreateVolume(ctx, *s.volume)
	h.CloudID = volume.CloudID
	h.Incarnation = volume.Incarnation
	return h, nil, err
}

// specs returns, by name, the spec of each resource of a wave that has yet to be made.
func (r *StoredRequest) specs(inv *inventory.Inventory, all, wave []*deployment.Resource) (map[string]resourceSpec, error) {
	evaluation, err := r.evaluate(inv, all)
	if err != nil {
		return nil, err
	}
	// A resource may read its own name, so one that was named late needs another pass.
	if slices.ContainsFunc(wave, func(r *deployment.Resource) bool { return r.Handle.Name == "" }) {
		if err := nameLate(evaluation, r.Options.Env.Deployment, wave); err != nil {
			return nil, err
		}
		if evaluation, err = r.evaluate(inv, all); err != nil {
			return nil, err
		}
	}
	return r.specsIn(evaluation, inv, byInstance(all), wave)
}

func byInstance(resources []*deployment.Resource) map[placement.ID]*deployment.Resource {
	byID := make(map[placement.ID]*deployment.Resource, len(resources))
	for _, r := range resources {
		byID[r.Instance.ID()] = r
	}
	return byID
}

func (r *StoredRequest) specsIn(
	evaluation *template.Evaluation, inv *inventory.Inventory, byID map[placement.ID]*deployment.Resource, wave []*deployment.Resource,
) (_ map[string]resourceSpec, err error) {
	specs := map[string]resourceSpec{}
	for _, res := range wave {
		if res.Exists() {
			continue
		}
		in := instanceOf(evaluation, res.Instance.ID())
		if in == nil {
			return nil, fmt.Errorf("the template no longer gives the instance %s", res.Name)
		}
		if specs[res.Name], err = r.spec(inv, evaluation, res, in, byID); err != nil {
			return nil, err
		}
	}
	return specs, nil
}

// nameLate names the resources whose names needed what provisioning tells.
func nameLate(evaluation *template.Evaluation, deploymentName string, wave []*deployment.Resource) error {
	unnamed := slices.DeleteFunc(slices.Clone(wave), func(r *deployment.Resource) bool { return r.Handle.Name != "" })
	namings := make([]engine.Naming, len(unnamed))
	for i, r := range unnamed {
		in := instanceOf(evaluation, r.Instance.ID())
		values, err := plain(in, "name")
		if err != nil {
			return err
		}
		namings[i] = engine.Naming{Instance: in, Written: engine.WrittenName{Text: strings.TrimSpace(values["name"])}, ID: r.Handle.ID}
	}
	for i, name := range engine.Names(deploymentName, namings) {
		unnamed[i].Handle.Name = name
	}
	return nil
}

func instanceOf(evaluation *template.Evaluation, id placement.ID) *template.Instance {
	at, ok := slices.BinarySearchFunc(evaluation.Instances, id, func(in template.Instance, id placement.ID) int {
		return in.ID.Compare(id)
	})
	if !ok {
		return nil
	}
	return &evaluation.Instances[at]
}

// reveal returns properties with their secrets in the clear.
func reveal(in *template.Instance, names ...string) (*source.Node, error) {
	properties, err := in.RevealProperties(names...)
	if slices.ContainsFunc(diag.From(err), func(p diag.Problem) bool { return p.Code == template.UnknownValue }) {
		err = provider.Mark(errUnknown, err)
	}
	return properties, err
}

// plain returns properties that are stored and shown, and so may not be secret.
func plain(in *template.Instance, names ...string) (map[string]string, error) {
	properties, err := reveal(in, names...)
	if err != nil {
		return nil, err
	}
	values := in.CustomProperties()
	for _, field := range properties.Fields {
		if _, ok := values[field.Key]; !ok && !field.Value.IsNull() {
			return nil, diag.Errorf(cmp.Or(field.Value.Pos, in.Pos), "the %s of %s must be text that holds no secret", field.Key, in.ID)
		}
	}
	return values, nil
}

func (r *StoredRequest) spec(
	inv *inventory.Inventory, evaluation *template.Evaluation, of *deployment.Resource, in *template.Instance,
	byID map[placement.ID]*deployment.Resource,
) (resourceSpec, error) {
	values, err := plain(in, "folderName", "resourceGroupName", "customizationSpec", "imageRef", "iamInstanceProfileName")
	if err != nil {
		return resourceSpec{}, err
	}
	handle := of.Handle
	if of.Stage == deployment.Planned {
		handle.Folder = values["folderName"]
		handle.ResourceGroup = values["resourceGroupName"]
	}
	properties := in.Properties()
	read := propertyReader{in: in}
	if !of.IsMachine() {
		disk := of.DiskIn(inv, of.DiskPlace, in.Storage)
		volume := &provider.VolumeSpec{
			Handle: handle, Labels: of.Labels(), Compute: of.ComputeIn(inv),
			CapacityGB: in.StorageGB, Storage: disk.Storage, Datastore: disk.Datastore, Encrypted: of.Encrypted,
			Options: read.diskOptions(properties, disk.Storage),
		}
		return resourceSpec{volume: volume, properties: properties}, read.problems.Err()
	}
	spec := &provider.MachineSpec{
		Handle: handle, Labels: of.Labels(), Compute: of.ComputeIn(inv), Flavor: of.Flavor,
		Image: inventory.Image{
			Meta:   inventory.Meta{Name: in.Image, ID: of.ImageID},
			Region: handle.Region, Image: cmp.Or(of.Image, values["imageRef"]),
		},
		Interfaces: of.InterfaceSpecs(inv), CustomizationSpec: values["customizationSpec"],
		InstanceProfile: values["iamInstanceProfileName"],
		Dedicated:       read.flag(properties, "dedicatedInstance", false),
		NeedsZone:       read.flag(properties, "attachAvailabilityZone", false),
		VolumeOptions:   map[string]provider.DiskOptions{},
	}
	if spec.Image.Image == "" {
		return resourceSpec{}, diag.Errorf(in.Pos, "%s needs an image or an imageRef to be made from", in.ID)
	}
	spec.BootDisk, spec.Disks = read.ownDisks(inv, of, properties)
	for _, id := range in.Disks {
		volume := byID[id]
		spec.Volumes = append(spec.Volumes, volume.Handle)
		written := instanceOf(evaluation, id)
		profile := volume.DiskIn(inv, volume.DiskPlace, written.Storage).Storage
		spec.VolumeOptions[volume.Handle.ID] = read.diskOptions(written.Properties(), profile)
	}
	// Only a static address comes with a gateway and DNS servers.
	written := in.InterfaceProperties()
	for i, nic := range of.Interfaces {
		if nic.Address.IsValid() && nic.Entry < len(written) {
			read.overrideNetwork(written[nic.Entry], &spec.Interfaces[i].Network)
		}
	}
	return resourceSpec{machine: spec, properties: properties}, cmp.Or(read.problems.Err(), r.addAccess(spec, in))
}

// addAccess adds the properties that may hold secrets.
func (r *StoredRequest) addAccess(spec *provider.MachineSpec, in *template.Instance) error {
	properties, err := reveal(in, "cloudConfig", "remoteAccess")
	if err != nil {
		return err
	}
	config := properties.Get("cloudConfig")
	access := properties.Get("remoteAccess")
	spec.CloudConfig = provider.Secret(config.Scalar())
	if !config.IsNull() && !config.IsScalar() {
		spec.CloudConfig = provider.Secret("#cloud-config\n" + string(config.JSON()) + "\n")
	}
	spec.RemoteAccess = provider.RemoteAccess{
		Authentication: provider.Authentication(access.Get("authentication").Scalar()),
		Username:       access.Get("username").Scalar(), Password: provider.Secret(access.Get("password").Scalar()),
		SSHKey: access.Get("sshKey").Scalar(), KeyPair: access.Get("keyPair").Scalar(),
	}
	r.hide(spec.CloudConfig.Reveal())
	r.hide(spec.RemoteAccess.Password.Reveal())
	return checkAccess(&spec.RemoteAccess, in)
}

func checkAccess(access *provider.RemoteAccess, in *template.Instance) error {
	shown := in.Properties().Get("remoteAccess").Get("authentication")
	var lacks string
	switch kind := access.Authentication; {
	case kind == "" || kind == "none":
		*access = provider.RemoteAccess{}
	case kind == provider.AuthPublicKey && access.SSHKey == "":
		lacks = "an sshKey"
	case kind == provider.AuthPassword && (access.Username == "" || access.Password == ""):
		lacks = "a username and a password"
	case kind == provider.AuthPassword && access.Password == secret.Redacted:
		lacks = "its password, in place of the " + secret.Redacted + " that hides it"
	case kind == provider.AuthKeyPairName && access.KeyPair == "":
		lacks = "a keyPair"
	case kind != provider.AuthPublicKey && kind != provider.AuthPassword && kind != provider.AuthKeyPairName:
		return diag.Errorf(cmp.Or(shown.Pos, in.Pos), "%s cannot have the authentication %q; use %s, %s or %s",
			in.ID, shown.Scalar(), provider.AuthPublicKey, provider.AuthPassword, provider.AuthKeyPairName)
	}
	if lacks != "" {
		return diag.Errorf(cmp.Or(shown.Pos, in.Pos), "the remoteAccess of %s needs %s", in.ID, lacks)
	}
	return nil
}
