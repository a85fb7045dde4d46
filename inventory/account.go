package inventory

import "github.com/tagplane/tagplane/tag"

// Capabilities are the tags that constraints are matched against.
type Capabilities struct {
	// Tags are internal: defined in the inventory and never written to a cloud.
	Tags tag.Set `json:"tags,omitempty"`
	// ExternalTags were discovered in a cloud, and only an import replaces them.
	ExternalTags tag.Set `json:"externalTags,omitempty"`
}

// AllTags returns the internal and external tags together. The result may
// share memory with c.
func (c Capabilities) AllTags() tag.Set {
	switch {
	case len(c.ExternalTags) == 0:
		return c.Tags
	case len(c.Tags) == 0:
		return c.ExternalTags
	}
	return tag.Union(c.Tags, c.ExternalTags)
}

// Availability lets an object be taken out of placement.
type Availability struct {
	// Available is nil for true.
	Available *bool `json:"available,omitempty"`
}

// IsAvailable reports whether placement may use the object.
func (a Availability) IsAvailable() bool { return unlessFalse(a.Available) }

// AccountType is a kind of cloud.
type AccountType string

// The kinds of cloud.
const (
	VSphere    AccountType = "vsphere"
	VMC        AccountType = "vmc"
	NSX        AccountType = "nsx"
	AWS        AccountType = "aws"
	Azure      AccountType = "azure"
	GCP        AccountType = "gcp"
	Hetzner    AccountType = "hetzner"
	Kubernetes AccountType = "kubernetes"
)

// Choices lists the kinds of cloud.
func (AccountType) Choices() []AccountType {
	return []AccountType{VSphere, VMC, NSX, AWS, Azure, GCP, Hetzner, Kubernetes}
}

// Tag returns the built-in tag that every compute in such a cloud has.
func (t AccountType) Tag() tag.Tag { return tag.Tag{Key: "cas.cloud.zone.type", Value: string(t)} }

// Account is one cloud account, vCenter, NSX manager or cluster.
type Account struct {
	Meta
	Type    AccountType `json:"type"`
	Regions []string    `json:"regions,omitempty"`
	// NSX names the account that this one's machines are also tagged in.
	NSX string `json:"nsx,omitempty" ref:"accounts"`
	Capabilities
	Availability
	Connection
	// NotImported lists the kinds that an import could not read in this account.
	NotImported []Kind `json:"notImported,omitempty"`
}

// Connection says how to reach an account. It names variables and files, never
// a secret itself.
type Connection struct {
	Endpoint    string `json:"endpoint,omitempty"`
	CAFile      string `json:"caFile,omitempty"`
	UsernameEnv string `json:"usernameEnv,omitempty"`
	PasswordEnv string `json:"passwordEnv,omitempty"`
	TokenEnv    string `json:"tokenEnv,omitempty"`

	// Azure.
	Subscription string `json:"subscription,omitempty"`
	Tenant       string `json:"tenant,omitempty"`
	// ResourceGroup is where resources are made if their template names no group.
	ResourceGroup  string `json:"resourceGroup,omitempty"`
	StorageAccount string `json:"storageAccount,omitempty"`
	BlobEndpoint   string `json:"blobEndpoint,omitempty"`
	StorageKeyEnv  string `json:"storageKeyEnv,omitempty"`

	// AWS.
	Profile string `json:"profile,omitempty"`

	// GCP.
	Project string `json:"project,omitempty"`

	// Kubernetes.
	Kubeconfig string `json:"kubeconfig,omitempty"`
	Context    string `json:"context,omitempty"`
}
