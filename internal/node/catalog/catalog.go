package catalog

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// DefaultDomain is the DNS domain in the keys, which are those of Syself Autopilot.
const DefaultDomain = "syself.com"

// The values of labels that have only one.
const (
	True = "true"
	KVM  = "kvm"
)

// Catalog holds every key, spelled for one DNS domain.
type Catalog struct {
	DNSDomain string

	ControlPlane, Worker, Hostname, Zone, Region      Key
	RootServer, MachineType, GPU, Virtualization, TPM Key
	KubeletLocalPending, KubeletLocalDone             Key
	ConstantHostname, ImageType                       Key
	Health                                            map[Domain]Key

	// site holds a site's own labels.
	site []Key
}

// Default returns the catalogue for DefaultDomain.
func Default() *Catalog { return build(DefaultDomain) }

// New returns the catalogue with dnsDomain in place of DefaultDomain.
func New(dnsDomain string) (*Catalog, error) {
	c := build(dnsDomain)
	for _, key := range c.Keys() {
		if len(validation.IsQualifiedName(key.Name)) > 0 {
			return nil, fmt.Errorf("%q is not a DNS domain in lower case, such as example.com", dnsDomain)
		}
	}
	if isKubernetes(dnsDomain) {
		return nil, fmt.Errorf("the domain %q is reserved for Kubernetes", dnsDomain)
	}
	return c, nil
}

// Keys returns all keys in the order in which they are shown.
func (c *Catalog) Keys() []Key {
	keys := []Key{
		c.ControlPlane, c.Worker, c.Hostname, c.Zone, c.Region,
		c.RootServer, c.MachineType, c.GPU, c.Virtualization, c.TPM,
		c.KubeletLocalPending, c.KubeletLocalDone,
	}
	keys = append(keys, c.site...)
	for _, domain := range c.Domains() {
		keys = append(keys, c.Health[domain])
	}
	return append(keys, c.ConstantHostname, c.ImageType)
}

// Names returns the names of all keys.
func (c *Catalog) Names() []string {
	var names []string
	for _, key := range c.Keys() {
		names = append(names, key.Name)
	}
	return names
}

// Lookup finds a key by its full name.
func (c *Catalog) Lookup(name string) (Key, bool) {
	keys := c.Keys()
	if i := slices.IndexFunc(keys, func(key Key) bool { return key.Name == name }); i >= 0 {
		return keys[i], true
	}
	return Key{}, false
}

// AgentKeys returns the labels or the annotations that a running agent writes.
func (c *Catalog) AgentKeys(field Field) []Key {
	return slices.DeleteFunc(c.Keys(), func(key Key) bool { return key.Field != field || !key.WrittenBy(Agent) })
}

// RoleOf returns the role that a Node's labels give it.
func (c *Catalog) RoleOf(labels map[string]string) Role {
	const formerControlPlane = "node-role.kubernetes.io/master"
	for _, name := range []string{c.ControlPlane.Name, formerControlPlane} {
		if _, ok := labels[name]; ok {
			return ControlPlane
		}
	}
	return Worker
}

// CheckValue refuses a label value for which the API server would refuse the
// whole write.
func CheckValue(value string) error {
	if len(validation.IsValidLabelValue(value)) > 0 {
		return fmt.Errorf("%q is not a label value: use at most 63 letters, digits, '-', '_' and '.', "+
			"with a letter or digit at each end", value)
	}
	return nil
}

// KubeletMaySet reports whether a kubelet starts with the label in --node-labels.
func (c *Catalog) KubeletMaySet(name string) bool {
	prefix, _, _ := strings.Cut(name, "/")
	within := func(domain string) bool { return strings.HasSuffix("."+prefix, "."+domain) }
	if !isKubernetes(prefix) {
		return true
	}
	return within("node.kubernetes.io") || within("kubelet.kubernetes.io") ||
		slices.Contains([]string{c.Hostname.Name, c.Zone.Name, c.Region.Name}, name)
}
