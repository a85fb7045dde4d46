package azuretest

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// validate refuses what Azure would, and fills in what Azure assigns.
func (a *ARM) validate(r *Resource) *fault {
	switch {
	case r.Location != Region && r.Location != "westus":
		return invalid("LocationNotAvailableForResourceType", "The location '%s' is not available.", r.Location)
	case len(r.Zones) > 1 || len(r.Zones) == 1 && (r.Location != Region || !slices.Contains([]string{"1", "2", "3"}, r.Zones[0])):
		return invalid("AvailabilityZoneNotSupported", "The zones %v are not available.", r.Zones)
	case len(r.Name) > 80:
		return invalid("InvalidResourceName", "The name '%s' is too long.", r.Name)
	}
	if failure := checkTags(r.Tags); failure != nil {
		return failure
	}
	if failure := a.validateReferences(*r); failure != nil {
		return failure
	}
	switch r.Type {
	case VM:
		return validateMachine(*r)
	case NIC:
		return a.connect(r)
	case Disk:
		return validateDisk(*r)
	case PublicIP:
		if r.SKU.Name != "Standard" || r.Properties.PublicAllocation != "Static" {
			return invalid("StandardAndStaticRequired", "An address must be Standard and Static.")
		}
		r.Properties.PublicAddress = fmt.Sprint("203.0.113.", 1+a.serial%250)
		return nil
	}
	return invalid("InvalidResourceType", "The type '%s' cannot be created here.", r.Type)
}

func (a *ARM) validateReferences(r Resource) *fault {
	for _, id := range r.uses() {
		used, exists := a.find(id)
		user, taken := a.userOf(id, r.Name)
		switch {
		case !exists || used.Location != r.Location:
			return invalid("InvalidResourceReference", "The resource '%s' was not found in this region.", id)
		case used.Properties.State != "Succeeded":
			return invalid("ReferencedResourceNotProvisioned", "The resource '%s' is %s.", id, used.Properties.State)
		case taken && used.Type != SecurityGroup:
			return faultf(http.StatusConflict, "OperationNotAllowed", "'%s' is in use by '%s'.", used.Name, user.Name)
		case used.Type == Disk && !strings.HasSuffix(used.SKU.Name, "_ZRS") && !slices.Equal(used.Zones, r.Zones):
			return invalid("BadRequest", "The disk '%s' is not in the machine's zone.", used.Name)
		}
	}
	return nil
}

func validateDisk(r Resource) *fault {
	switch {
	case !slices.Contains(diskTypes, r.SKU.Name):
		return invalid("InvalidParameter", "The disk type '%s' is not known.", r.SKU.Name)
	case strings.HasSuffix(r.SKU.Name, "_ZRS") && len(r.Zones) > 0:
		return invalid("InvalidParameter", "A zone-redundant disk cannot have a zone.")
	case r.Properties.SizeGB < 1 || r.Properties.Creation["createOption"] != "Empty":
		return invalid("InvalidParameter", "An empty disk needs a size.")
	}
	return nil
}

func validateMachine(r Resource) *fault {
	p := r.Properties
	keys := p.OS.Linux.SSH.Keys
	luns := map[int]bool{}
	primaries := 0
	for _, disk := range p.Storage.DataDisks {
		if disk.LUN != nil {
			luns[*disk.LUN] = true
		}
	}
	for _, nic := range p.Network.Interfaces {
		if nic.Properties.Primary {
			primaries++
		}
	}
	_, knownSize := sizes[p.Hardware.Size]
	for parameter, valid := range map[string]bool{
		"vmSize":            knownSize,
		"imageReference":    len(p.Storage.Image) == 1 || len(p.Storage.Image) == 4,
		"osDisk":            p.Storage.OSDisk.CreateOption == "FromImage" && slices.Contains(diskTypes, p.Storage.OSDisk.Managed.Type),
		"dataDisk.lun":      len(luns) == len(p.Storage.DataDisks),
		"networkInterfaces": primaries == 1,
		"adminUsername":     !slices.Contains([]string{"", "root", "admin"}, p.OS.Username),
		"adminPassword":     p.OS.Linux.NoPasswords && len(keys) > 0 || isComplex(p.OS.Password),
		"publicKeys": len(keys) == 0 || keys[0]["path"] == "/home/"+p.OS.Username+"/.ssh/authorized_keys" &&
			strings.HasPrefix(keys[0]["keyData"], "ssh-"),
		"computerName": p.OS.ComputerName != "" && !strings.Contains(p.OS.ComputerName, "_") &&
			(len(p.OS.ComputerName) <= 15 || !strings.Contains(p.Storage.Image["offer"], "Windows")),
	} {
		if !valid {
			return invalid("InvalidParameter", "The value of %s is not valid.", parameter)
		}
	}
	return nil
}

func isComplex(password string) bool {
	classes := 0
	for _, class := range []string{"abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789", "-!@#$%^&*"} {
		if strings.ContainsAny(password, class) {
			classes++
		}
	}
	return classes >= 3 && len(password) >= 8 && len(password) <= 72
}

// connect gives an interface its addresses.
func (a *ARM) connect(nic *Resource) *fault {
	if len(nic.Properties.Configurations) != 1 {
		return invalid("InvalidRequestFormat", "An interface needs an IP configuration.")
	}
	config := &nic.Properties.Configurations[0].Properties
	prefix, ok := a.subnetRange(config.Subnet.ID, nic.Location)
	if !ok {
		return invalid("InvalidResourceReference", "The subnet '%s' was not found in this region.", config.Subnet.ID)
	}
	taken := map[string]bool{}
	for _, other := range a.all(NIC) {
		for _, c := range other.Properties.Configurations {
			taken[c.Properties.Address] = other.Name != nic.Name
		}
	}
	first := prefix.Addr().Next().Next().Next().Next()
	address, _ := netip.ParseAddr(config.Address)
	if config.Allocation == "Dynamic" {
		for address = first; taken[address.String()]; {
			address = address.Next()
		}
	}
	switch {
	case !prefix.Contains(address) || address.Less(first):
		return invalid("PrivateIPAddressNotInSubnet", "The address %s cannot be used in %s.", address, prefix)
	case taken[address.String()]:
		return invalid("PrivateIPAddressIsAllocated", "The address %s is in use.", address)
	}
	config.Address = address.String()
	nic.Properties.MAC = fmt.Sprintf("00-0D-3A-00-00-%02X", a.serial%256)
	return nil
}

func (a *ARM) subnetRange(id, location string) (netip.Prefix, bool) {
	for _, vnet := range a.all(VirtualNetwork) {
		for _, subnet := range vnet.Properties.Subnets {
			if strings.EqualFold(subnet.ID, id) && vnet.Location == location {
				prefix, err := netip.ParsePrefix(subnet.Properties.Prefix)
				return prefix, err == nil
			}
		}
	}
	return netip.Prefix{}, false
}
