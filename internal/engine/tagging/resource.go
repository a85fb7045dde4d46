package tagging

import (
	"github.com/tagplane/tagplane/internal/hook/protocol"
	"github.com/tagplane/tagplane/tag"
)

// Resource is all the tags of one placed instance.
type Resource struct {
	Metadata Metadata
	Standard tag.Set
	// Clouds is empty for a resource with no account, or one whose tags are refused.
	Clouds []Cloud
	// Interfaces has an entry for each of a machine's interfaces, in order.
	Interfaces []Interface
	Log        []LogLine
}

// Interface is the tags of one interface of a machine.
type Interface struct {
	// Network names the instance that it is on, if any.
	Network string
	Tags    []Tag
	Clouds  []Cloud
}

// LogLine is a line that a hook logged.
type LogLine struct {
	Hook string `json:"hook"`
	protocol.LogLine
}
