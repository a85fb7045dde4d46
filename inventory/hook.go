package inventory

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/tagplane/tagplane/diag"
)

// Topic is a moment in a machine's life at which hooks run.
type Topic string

// The topics.
const (
	ReservationPre Topic = "compute.reservation.pre"
	AllocationPre  Topic = "compute.allocation.pre"
	ProvisionPre   Topic = "compute.provision.pre"
	ProvisionPost  Topic = "compute.provision.post"
	RemovalPre     Topic = "compute.removal.pre"
)

// Choices lists the topics in the order that they happen.
func (Topic) Choices() []Topic {
	return []Topic{ReservationPre, AllocationPre, ProvisionPre, ProvisionPost, RemovalPre}
}

// PrecedesProvisioning reports whether the topic's machines do not exist yet.
func (t Topic) PrecedesProvisioning() bool { return t != ProvisionPost && t != RemovalPre }

// IsPerUnit reports whether one event is for all the machines that are placed together.
func (t Topic) IsPerUnit() bool { return t == ReservationPre || t == AllocationPre }

// Language is what a hook's script is written in.
type Language string

// The languages.
const (
	JavaScript Language = "JavaScript"
	Python     Language = "Python"
	PowerShell Language = "PowerShell"
)

// Hook is a script that may change a machine's metadata tags, custom properties and name.
type Hook struct {
	Meta
	Topic Topic `json:"topic"`
	// File is relative to the inventory file that names it.
	File string `json:"file,omitempty"`
	// Script is the text: as written here, or from File after LoadScripts.
	Script   string `json:"script,omitempty"`
	Priority int64  `json:"priority,omitempty"`
	// Projects is empty for all of them.
	Projects    []string `json:"projects,omitempty" ref:"projects"`
	Integration string   `json:"integration,omitempty" ref:"integrations"`
	// Criteria is JavaScript over event.data. The hook runs only where it is true.
	Criteria string `json:"criteria,omitempty"`
	// Inputs is a map of further inputs, like an ABX action's default ones.
	Inputs json.RawMessage `json:"inputs,omitempty"`
	// Entrypoint names an ABX action's function, by default "handler".
	Entrypoint string `json:"entrypoint,omitempty"`
	// NonBlocking makes it a hook that can neither change nor fail a request.
	NonBlocking bool `json:"nonBlocking,omitempty"`
	// ScriptPos is the file and line at which Script starts.
	ScriptPos diag.Pos `json:"-"`
}

// Language goes by the extension of the hook's file.
func (h Hook) Language() Language {
	switch strings.ToLower(filepath.Ext(h.File)) {
	case ".py":
		return Python
	case ".ps1":
		return PowerShell
	}
	return JavaScript
}

// Integration is somewhere that hooks run.
type Integration struct {
	Meta
	Capabilities
	// URL gets each payload as a POST, signed with the key in the variable SecretEnv.
	URL       string `json:"url,omitempty"`
	SecretEnv string `json:"secretEnv,omitempty"`
	CAFile    string `json:"caFile,omitempty"`
}
