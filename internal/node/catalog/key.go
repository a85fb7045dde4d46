// Package catalog is the one list of the keys that describe a node: who sets
// each, on what, and who reads it. The agent, the audit and the manual all
// take their keys from here.
package catalog

import "slices"

// Field is the part of an object that holds a key.
type Field string

// The fields.
const (
	Label      Field = "label"
	Annotation Field = "annotation"
)

// Writer is a program that sets keys.
type Writer string

// The writers.
const (
	Agent           Writer = "agent"
	Join            Writer = "join"
	Kubelet         Writer = "kubelet"
	KubeletFlag     Writer = "kubelet flag"
	CloudController Writer = "cloud controller"
	KeepHostnames   Writer = "keep-hostnames"
	ImageBuild      Writer = "image build"
)

// Key is one entry of the catalogue.
type Key struct {
	Name  string `json:"key"`
	Field Field  `json:"field"`
	Kinds []Kind `json:"kinds"`
	// Values lists every value that the key can have. If it is nil, Format
	// describes them.
	Values []string `json:"values,omitempty"`
	Format string   `json:"format,omitempty"`
	On     string   `json:"on"`
	// SetBy starts with the writer whose word counts most.
	SetBy  []Writer `json:"setBy"`
	ReadBy string   `json:"readBy"`
	Detail string   `json:"detail"`
	// Condition is the Node condition that goes with a health annotation.
	Condition string `json:"condition,omitempty"`
	// Standard marks Kubernetes' own keys, which other kinds of object use too.
	Standard bool `json:"-"`
}

// Allows reports whether the key can have a value.
func (k Key) Allows(value string) bool { return k.Values == nil || slices.Contains(k.Values, value) }

// WrittenBy reports whether a writer sets the key.
func (k Key) WrittenBy(writer Writer) bool { return slices.Contains(k.SetBy, writer) }

// Yields reports whether the agent only fills in for the cloud controller.
func (k Key) Yields() bool { return k.WrittenBy(Agent) && k.WrittenBy(CloudController) }

// Role is what a node does in its cluster.
type Role string

// The roles.
const (
	Worker       Role = "worker"
	ControlPlane Role = "control-plane"
)

// MachineType is a value of the machine-type label.
type MachineType string

// The machine types.
const (
	BareMetal    MachineType = "baremetal"
	HetznerCloud MachineType = "hcloud"
	Virtual      MachineType = "virtual"
	UnknownType  MachineType = "unknown"
)

// IsVM reports whether the machine is known to be virtual.
func (t MachineType) IsVM() bool { return t == HetznerCloud || t == Virtual }

// Domain is one area of a node's health: one of the five below, or a site's own check.
type Domain string

// The health domains.
const (
	Storage  Domain = "storage"
	Disks    Domain = "disks"
	Certs    Domain = "certs"
	Tamper   Domain = "tamper"
	Services Domain = "services"
)

// Domains returns the health domains in the order in which they are shown.
func Domains() []Domain { return []Domain{Storage, Disks, Certs, Tamper, Services} }

// Condition returns the type of the Node condition that is True while d fails.
func (d Domain) Condition() string {
	return map[Domain]string{
		Storage:  "StorageLow",
		Disks:    "DiskFailing",
		Certs:    "CertificateExpiring",
		Tamper:   "TamperDetected",
		Services: "ServiceDown",
	}[d]
}
