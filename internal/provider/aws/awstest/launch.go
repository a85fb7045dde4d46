package awstest

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"

	"github.com/tagplane/tagplane/tag"
)

// lateness is how many looks miss a new instance or volume.
const lateness = 2

// repeated returns what an earlier call with the same client token made.
func (c *Cloud) repeated(form url.Values) (*item, *failure) {
	earlier := c.tokens[form.Get("ClientToken")]
	if earlier != nil && earlier.request.Encode() != form.Encode() {
		return nil, invalid("IdempotentParameterMismatch", "Arguments on this idempotent request are inconsistent")
	}
	return earlier, nil
}

// creationTags returns the request's tags for each kind of resource.
func creationTags(form url.Values) (map[string]tag.Set, *failure) {
	byKind := map[string]tag.Set{}
	for _, prefix := range members(form, "TagSpecification") {
		tags, failed := merge(nil, tagsIn(form, prefix+".Tag"))
		if len(tags) == 0 {
			return nil, cmp.Or(failed, invalid("InvalidParameterValue", "Tag specification must have at least one tag"))
		}
		byKind[form.Get(prefix+".ResourceType")] = tags
	}
	return byKind, nil
}

func (c *Cloud) create(kind string, form url.Values, tags tag.Set, zone, state, next string) *item {
	it := c.add(kind, "", tags)
	it.request = form
	it.late = lateness
	it.next = next
	it.fields["availability-zone"] = zone
	it.fields["state"] = state
	c.tokens[form.Get("ClientToken")] = it
	return it
}

func (c *Cloud) runInstances(form url.Values) (string, *failure) {
	instance, mismatch := c.repeated(form)
	tags, badTags := creationTags(form)
	if failed := cmp.Or(mismatch, badTags); failed != nil {
		return "", failed
	}
	if instance == nil {
		if failed := c.checkLaunch(form); failed != nil {
			return "", failed
		}
		instance = c.create("instance", form, tags["instance"], form.Get("Placement.AvailabilityZone"), "pending", "running")
		c.equip(instance, tags)
	}
	return element("instancesSet", element("item", leaf("instanceId", instance.id), c.renderInstance(instance))), nil
}

func (c *Cloud) checkLaunch(form url.Values) *failure {
	if form.Get("InstanceType") != InstanceType {
		return invalid("InvalidParameterValue", "Invalid value '%s' for InstanceType.", form.Get("InstanceType"))
	}
	nics, _ := c.page("network-interface", "", -1)
	for _, nic := range members(form, "NetworkInterface") {
		subnet := c.existing(form.Get(nic + ".SubnetId"))
		address := form.Get(nic + ".PrivateIpAddress")
		switch {
		case subnet == nil:
			return invalid("InvalidSubnetID.NotFound", "The subnet ID does not exist")
		case subnet.fields["availability-zone"] != form.Get("Placement.AvailabilityZone"):
			return invalid("InvalidParameterValue", "The subnet is in another availability zone")
		case form.Has(nic+".AssociatePublicIpAddress") && form.Has("NetworkInterface.2.SubnetId"):
			return invalid("InvalidParameterCombination", "associatePublicIPAddress cannot be given with several interfaces")
		case address != "" && slices.ContainsFunc(nics, func(it *item) bool { return it.fields["address"] == address }):
			return invalid("InvalidIPAddress.InUse", "Address %s is in use.", address)
		}
	}
	return nil
}

func (c *Cloud) equip(instance *item, tags map[string]tag.Set) {
	form := instance.request
	part := func(kind, device, dies string) *item {
		it := c.add(kind, "", tags[kind])
		it.fields["instance"] = instance.id
		it.fields["device"] = device
		it.fields["dies"] = dies
		return it
	}
	if form.Get("BlockDeviceMapping.1.DeviceName") != "/dev/xvda" {
		part("volume", "/dev/xvda", "false")
	}
	for _, disk := range members(form, "BlockDeviceMapping") {
		part("volume", form.Get(disk+".DeviceName"), form.Get(disk+".Ebs.DeleteOnTermination"))
	}
	if !form.Has("NetworkInterface.1.SubnetId") {
		part("network-interface", "0", "true").fields["address"] = fmt.Sprint("172.31.0.", c.made%250)
	}
	for _, nic := range members(form, "NetworkInterface") {
		it := part("network-interface", form.Get(nic+".DeviceIndex"), form.Get(nic+".DeleteOnTermination"))
		it.fields["address"] = cmp.Or(form.Get(nic+".PrivateIpAddress"), fmt.Sprint("10.0.0.", 100+c.made%150))
	}
}

// release deletes or detaches what a terminated instance had.
func (c *Cloud) release(instance *item) {
	for _, part := range c.parts(instance) {
		if part.fields["instance"] = ""; part.fields["dies"] == "true" {
			c.Delete(key(part.id))
		}
	}
}

// transition handles a call that takes an instance from one state, or from any, through another to a third.
func (c *Cloud) transition(from, through, to string) handler {
	return func(form url.Values) (string, *failure) {
		instance := c.existing(form.Get("InstanceId.1"))
		switch {
		case instance == nil || instance.late > 0:
			return "", invalid("InvalidInstanceID.NotFound", "The instance ID does not exist")
		case from != "" && instance.fields["state"] != from:
			return "", invalid("IncorrectInstanceState", "The instance is not in a state from which it can be %s", to)
		}
		instance.fields["state"] = through
		instance.next = to
		return "", nil
	}
}

func (c *Cloud) createVolume(form url.Values) (string, *failure) {
	volume, mismatch := c.repeated(form)
	tags, badTags := creationTags(form)
	if failed := cmp.Or(mismatch, badTags); failed != nil {
		return "", failed
	}
	if provisioned := slices.Contains([]string{"io1", "io2"}, form.Get("VolumeType")); provisioned != form.Has("Iops") {
		return "", invalid("InvalidParameterCombination", "The parameter iops does not suit the volume type")
	}
	if volume == nil {
		volume = c.create("volume", form, tags["volume"], form.Get("AvailabilityZone"), "creating", "available")
	}
	return leaf("volumeId", volume.id), nil
}

func (c *Cloud) attachVolume(form url.Values) (string, *failure) {
	volume := c.existing(form.Get("VolumeId"))
	instance := c.existing(form.Get("InstanceId"))
	device := form.Get("Device")
	switch {
	case volume == nil || instance == nil:
		return "", invalid("InvalidVolume.NotFound", "The volume does not exist")
	case volume.fields["instance"] != "":
		return "", invalid("VolumeInUse", "%s is already attached to an instance", volume.id)
	case volume.fields["state"] != "available" || instance.fields["state"] == "pending":
		return "", invalid("IncorrectState", "The volume or the instance is not ready")
	case volume.fields["availability-zone"] != instance.fields["availability-zone"]:
		return "", invalid("InvalidVolume.ZoneMismatch", "The volume is not in the same availability zone as the instance")
	case slices.ContainsFunc(c.parts(instance), func(it *item) bool { return it.fields["device"] == device }):
		return "", invalid("InvalidParameterValue", "Attachment point %s is already in use", device)
	}
	volume.fields["instance"] = instance.id
	volume.fields["device"] = device
	return "", nil
}

func (c *Cloud) deleteVolume(form url.Values) (string, *failure) {
	switch volume := c.existing(form.Get("VolumeId")); {
	case volume == nil:
		return "", invalid("InvalidVolume.NotFound", "The volume does not exist")
	case volume.fields["instance"] != "":
		return "", invalid("VolumeInUse", "%s is attached to an instance", volume.id)
	default:
		c.Delete(key(volume.id))
		return "", nil
	}
}
