package inventory

import (
	"encoding/json"

	"github.com/tagplane/tagplane/tag"
)

// Project is a team's share of the estate, and the rules for using it.
type Project struct {
	Meta
	Policy Policy        `json:"policy,omitempty"`
	Zones  []ProjectZone `json:"zones,omitempty"`
	// Limits hold over all of its zones together. Those of 0 are not enforced.
	Limits          Quota                   `json:"limits,omitzero"`
	KubernetesZones []ProjectKubernetesZone `json:"kubernetesZones,omitempty"`
	Constraints     ProjectConstraints      `json:"constraints,omitzero"`
	// ResourceTags go on every resource. They are in written order, which
	// decides a collision.
	ResourceTags []tag.Tag `json:"resourceTags,omitempty"`
	// Properties are the custom properties given to every resource.
	Properties map[string]string `json:"properties,omitempty"`
}

// ProjectZone lets a project use a zone. The lowest Priority goes first.
type ProjectZone struct {
	Name     string `json:"name" ref:"zones"`
	Priority int64  `json:"priority,omitempty"`
	// Limits of 0 are not enforced.
	Limits Quota `json:"limits,omitzero"`
	Used   Quota `json:"used,omitzero"`
}

// Quota is an amount that a project has, or may have.
type Quota struct {
	Machines  int64 `json:"machines,omitempty"`
	CPU       int64 `json:"cpu,omitempty"`
	MemoryMB  int64 `json:"memoryMB,omitempty"`
	StorageGB int64 `json:"storageGB,omitempty"`
}

// ProjectKubernetesZone lets a project use a Kubernetes zone.
type ProjectKubernetesZone struct {
	Name     string `json:"name" ref:"kubernetesZones"`
	Priority int64  `json:"priority,omitempty"`
}

// ProjectConstraints are laid over those of every template in the project.
type ProjectConstraints struct {
	Compute       tag.Constraints `json:"compute,omitempty"`
	Network       tag.Constraints `json:"network,omitempty"`
	Storage       tag.Constraints `json:"storage,omitempty"`
	Extensibility tag.Constraints `json:"extensibility,omitempty"`
}

// PropertyGroup is a named set of values or inputs that templates share.
type PropertyGroup struct {
	Meta
	// Values is a JSON object, read by templates as propgroup.NAME.
	Values json.RawMessage `json:"values,omitempty"`
	// Inputs is a JSON object of input definitions, as a template writes them.
	Inputs json.RawMessage `json:"inputs,omitempty"`
}

// Enforcement is the strength of a lease policy. Empty means EnforcementHard,
// as it does for a constraint.
type Enforcement string

// The strengths.
const (
	EnforcementHard Enforcement = "hard"
	EnforcementSoft Enforcement = "soft"
)

// Choices lists the strengths.
func (Enforcement) Choices() []Enforcement { return []Enforcement{EnforcementHard, EnforcementSoft} }

// LeasePolicy bounds the life of deployments. A nil field sets no bound.
type LeasePolicy struct {
	Meta
	// Project is empty for the whole organization.
	Project      string      `json:"project,omitempty" ref:"projects"`
	Enforcement  Enforcement `json:"enforcement,omitempty"`
	MaxDays      *int64      `json:"maxDays,omitempty"`
	MaxTotalDays *int64      `json:"maxTotalDays,omitempty"`
	GraceDays    *int64      `json:"graceDays,omitempty"`
}
