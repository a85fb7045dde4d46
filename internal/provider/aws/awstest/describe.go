package awstest

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/internal/provider"
)

type ec2Kind struct{ prefix, action, set, idField, idFilter string }

func ec2Kinds() map[string]ec2Kind {
	return map[string]ec2Kind{
		"instance": {"i", "DescribeInstances", "reservationSet", "instanceId", "instance-id"},
		"volume":   {"vol", "DescribeVolumes", "volumeSet", "volumeId", "volume-id"},
		"network-interface": {
			"eni", "DescribeNetworkInterfaces", "networkInterfaceSet", "networkInterfaceId", "network-interface-id",
		},
		"elastic-ip":     {"eipalloc", "DescribeAddresses", "addressesSet", "allocationId", "allocation-id"},
		"subnet":         {"subnet", "DescribeSubnets", "subnetSet", "subnetId", "subnet-id"},
		"vpc":            {"vpc", "DescribeVpcs", "vpcSet", "vpcId", "vpc-id"},
		"security-group": {"sg", "DescribeSecurityGroups", "securityGroupInfo", "groupId", "group-id"},
	}
}

// page cuts a page out of all resources of a kind. As in EC2, filters apply
// afterwards, so a page that is not the last may be empty.
func (c *Cloud) page(kind, token string, size int) (items []*item, next string) {
	cursor, _ := strconv.Atoi(token)
	resources, after := c.Page(provider.Query{Types: []provider.Type{provider.Type(kind)}}, cursor, size)
	for _, r := range resources {
		items = append(items, c.items[strings.TrimPrefix(r.ID, Region+"/")])
	}
	if after > 0 {
		next = strconv.Itoa(after)
	}
	return items, next
}

func (c *Cloud) describe(name string, kind ec2Kind) handler {
	return func(form url.Values) (string, *failure) {
		size := PageSize
		if name == "elastic-ip" || form.Get("Filter.1.Name") == kind.idFilter {
			size = -1
		}
		items, next := c.page(name, form.Get("NextToken"), size)
		var entries []string
		for _, it := range items {
			if c.look(it) && c.matches(it, form) {
				entries = append(entries, c.render(it, kind))
			}
		}
		return element(kind.set, entries...) + leaf("nextToken", next), nil
	}
}

// look lets time pass for a resource, and reports whether it shows.
func (c *Cloud) look(it *item) bool {
	if it.late > 0 {
		it.late--
		return false
	}
	if it.fields["seen in"] == it.fields["state"] && it.next != "" {
		it.fields["state"] = it.next
		it.next = ""
		if it.fields["state"] == "terminated" {
			c.release(it)
		}
	}
	it.fields["seen in"] = it.fields["state"]
	return true
}

func (c *Cloud) matches(it *item, form url.Values) bool {
	for _, filter := range members(form, "Filter") {
		name := form.Get(filter + ".Name")
		value, known := it.fields[name]
		if tagKey, ok := strings.CutPrefix(name, "tag:"); ok {
			value = strings.Join(c.Tags(key(it.id)).Values(tagKey), "")
			known = true
		} else if field := map[string]string{"instance-state-name": "state", "group-name": "name"}[name]; field != "" {
			value = it.fields[field]
			known = true
		}
		if !known {
			c.tb.Errorf("a %s has no filter %s", it.kind, name)
		}
		if !slices.Contains(values(form, filter+".Value"), value) {
			return false
		}
	}
	return true
}

func (c *Cloud) render(it *item, kind ec2Kind) string {
	var tags []string
	for _, t := range c.Tags(key(it.id)) {
		tags = append(tags, element("item", leaf("key", t.Key), leaf("value", t.Value)))
	}
	f := it.fields
	common := leaf(kind.idField, it.id) + leaf("vpcId", f["vpc-id"]) + element("tagSet", tags...)
	zone := leaf("availabilityZone", f["availability-zone"])
	switch it.kind {
	case "instance":
		return element("item", element("instancesSet", element("item", common, c.renderInstance(it), element("placement", zone))))
	case "volume":
		var attachment string
		if f["instance"] != "" {
			attachment = element("item", leaf("instanceId", f["instance"]), leaf("device", f["device"]),
				leaf("status", "attached"))
		}
		return element("item", common, zone, leaf("status", f["state"]), leaf("snapshotId", f["snapshot"]),
			element("attachmentSet", attachment))
	case "network-interface":
		return element("item", common, element("attachment", leaf("instanceId", f["instance"])))
	case "subnet":
		return element("item", common, zone, leaf("cidrBlock", f["cidr"]), leaf("availableIpAddressCount", "251"))
	}
	return element("item", common, leaf("groupName", f["name"]))
}

// renderInstance lists the interfaces backwards, since EC2 promises no order.
func (c *Cloud) renderInstance(instance *item) string {
	var nics, disks []string
	for _, part := range slices.Backward(c.parts(instance)) {
		f := part.fields
		if part.kind == "volume" {
			disks = append(disks, element("item", leaf("deviceName", f["device"])))
			continue
		}
		nics = append(nics, element("item", leaf("networkInterfaceId", part.id), leaf("privateIpAddress", f["address"]),
			element("attachment", leaf("deviceIndex", f["device"]))))
	}
	f := instance.fields
	return element("instanceState", leaf("name", f["state"])) + leaf("subnetId", f["subnet-id"]) + leaf("instanceType", f["instance-type"]) +
		element("metadataOptions", leaf("instanceMetadataTags", f["metadata tags"])) +
		leaf("clientToken", instance.request.Get("ClientToken")) + element("stateReason", leaf("message", f["reason"])) +
		element("networkInterfaceSet", nics...) + element("blockDeviceMapping", disks...)
}

// parts returns the volumes and interfaces that are attached to an instance.
func (c *Cloud) parts(instance *item) []*item {
	volumes, _ := c.page("volume", "", -1)
	nics, _ := c.page("network-interface", "", -1)
	return slices.DeleteFunc(append(volumes, nics...), func(it *item) bool { return it.fields["instance"] != instance.id })
}

func describeRegions(url.Values) (string, *failure) {
	return element("regionInfo", element("item", leaf("regionName", Region))), nil
}

func describeZones(url.Values) (string, *failure) {
	zone := func(letter, id string) string {
		return element("item", leaf("zoneName", Region+letter), leaf("zoneId", id), leaf("zoneState", "available"))
	}
	return element("availabilityZoneInfo", zone("a", "use1-az4"), zone("b", "use1-az1")), nil
}

func describeInstanceTypes(url.Values) (string, *failure) {
	return element("instanceTypeSet", element("item", leaf("instanceType", InstanceType),
		element("vCpuInfo", leaf("defaultVCpus", "2")), element("memoryInfo", leaf("sizeInMiB", "2048")))), nil
}

// describeImages knows Image, whose disks would outlive an instance.
func (c *Cloud) describeImages(form url.Values) (string, *failure) {
	switch id := form.Get("ImageId.1"); {
	case id == "" && !form.Has("Owner.1"):
		c.tb.Error("an image was looked for by name among everyone's")
	case id != "" && id != Image:
		return "", invalid("InvalidAMIID.NotFound", "The image id '[%s]' does not exist", id)
	case id == "" && form.Get("Filter.1.Value.1") != "ubuntu":
		return element("imagesSet"), nil
	}
	boot := element("item", leaf("deviceName", "/dev/xvda"),
		element("ebs", leaf("volumeSize", "8"), leaf("deleteOnTermination", "false")))
	return element("imagesSet", element("item",
		leaf("imageId", Image), leaf("rootDeviceName", "/dev/xvda"), element("blockDeviceMapping", boot))), nil
}
