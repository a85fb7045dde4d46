package inventory

import "github.com/tagplane/tagplane/diag"

// Topic is a moment in a machine's life at which hooks run.
type Topic string

// The topics.
const (
	AllocationPre Topic = "compute.allocation.pre"
	ProvisionPre  Topic = "compute.provision.pre"
	ProvisionPost Topic = "compute.provision.post"
	RemovalPre    Topic = "compute.removal.pre"
)

// Choices lists the topics in the order that they happen.
func (Topic) Choices() []Topic {
	return []Topic{AllocationPre, ProvisionPre, ProvisionPost, RemovalPre}
}

// Hook is a script that may change a machine's metadata tags.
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
	// ScriptPos is the file and line at which Script starts.
	ScriptPos diag.Pos `json:"-"`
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
