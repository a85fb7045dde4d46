package azure

// These are the fields of Azure's documents that provisioning reads or writes.

// state is the part of its properties that every provisioned resource has.
type state struct {
	ProvisioningState string `json:"provisioningState,omitempty"`
}

type machineProperties struct {
	VMID     string `json:"vmId,omitempty"`
	Hardware struct {
		Size string `json:"vmSize"`
	} `json:"hardwareProfile"`
	Storage struct {
		Image     imageReference `json:"imageReference"`
		OSDisk    attachedDisk   `json:"osDisk"`
		DataDisks []attachedDisk `json:"dataDisks,omitempty"`
	} `json:"storageProfile"`
	OS      osProfile `json:"osProfile"`
	Network struct {
		Interfaces []attachedInterface `json:"networkInterfaces"`
	} `json:"networkProfile"`
	InstanceView struct {
		Statuses []struct {
			Code string `json:"code"`
		} `json:"statuses"`
	} `json:"instanceView,omitzero"`
}

type imageReference struct {
	ID        string `json:"id,omitempty"`
	Community string `json:"communityGalleryImageId,omitempty"`
	Shared    string `json:"sharedGalleryImageId,omitempty"`
	Publisher string `json:"publisher,omitempty"`
	Offer     string `json:"offer,omitempty"`
	SKU       string `json:"sku,omitempty"`
	Version   string `json:"version,omitempty"`
}

type attachedDisk struct {
	Name         string      `json:"name,omitempty"`
	LUN          *int        `json:"lun,omitempty"`
	CreateOption string      `json:"createOption"`
	DeleteOption string      `json:"deleteOption"`
	Caching      string      `json:"caching,omitempty"`
	SizeGB       int64       `json:"diskSizeGB,omitempty"`
	Managed      managedDisk `json:"managedDisk"`
}

type managedDisk struct {
	ID   string `json:"id,omitempty"`
	Type string `json:"storageAccountType,omitempty"`
}

type attachedInterface struct {
	ID         string `json:"id"`
	Properties struct {
		Primary bool `json:"primary"`
	} `json:"properties"`
}

type osProfile struct {
	ComputerName string             `json:"computerName"`
	Username     string             `json:"adminUsername"`
	Password     string             `json:"adminPassword,omitempty"`
	CustomData   []byte             `json:"customData,omitempty"`
	Linux        linuxConfiguration `json:"linuxConfiguration,omitzero"`
}

type linuxConfiguration struct {
	NoPasswords bool `json:"disablePasswordAuthentication"`
	SSH         struct {
		Keys []authorizedKey `json:"publicKeys"`
	} `json:"ssh"`
}

type authorizedKey struct {
	Path string `json:"path"`
	Data string `json:"keyData"`
}

type diskProperties struct {
	SizeGB   int64  `json:"diskSizeGB"`
	Tier     string `json:"tier,omitempty"`
	Creation struct {
		Option string `json:"createOption"`
	} `json:"creationData"`
}

type interfaceProperties struct {
	MAC            string            `json:"macAddress,omitempty"`
	SecurityGroup  reference         `json:"networkSecurityGroup,omitzero"`
	Configurations []ipConfiguration `json:"ipConfigurations"`
}

type ipConfiguration struct {
	Name       string `json:"name"`
	Properties struct {
		Subnet     reference `json:"subnet"`
		Allocation string    `json:"privateIPAllocationMethod"`
		Address    string    `json:"privateIPAddress,omitempty"`
		PublicIP   reference `json:"publicIPAddress,omitzero"`
	} `json:"properties"`
}

type publicIPProperties struct {
	Allocation string `json:"publicIPAllocationMethod"`
	Address    string `json:"ipAddress,omitempty"`
}
