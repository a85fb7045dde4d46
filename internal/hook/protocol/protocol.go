// Package protocol is the talk between a hook.Runner and its child: one JSON value
// a line. The child is this executable or a driver in it, so it needs no version.
package protocol

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// ChildFlag makes the executable a child, as its only argument. It looks like
// a flag so that a program that does not know it stops at once.
const ChildFlag = "--tagplane-hook-child"

// MemoryLimit is the most bytes that a script may hold.
const MemoryLimit = 256 << 20

// The limits on what one job sends.
const (
	MaxOutputBytes = 1 << 20
	MaxLogLines    = 200
	maxLineBytes   = 4096
)

// The outputs that tagplane acts on.
const (
	Tags             = "tags"
	CustomProperties = "customProperties"
	ResourceNames    = "resourceNames"
)

// Outputs are all that Aria acts on, in the events of a machine and of its networks.
var Outputs = []string{
	Tags, CustomProperties, ResourceNames,
	"placements", "placementIds", "hostSelectionIds", "networkProfileIds", "networkSelectionIds",
	"addresses", "macAddresses", "gateways", "dnsServers", "dnsSearchDomains", "domains", "cidrs", "initialPowerOn",
}

// Job is one run of one script.
type Job struct {
	Script string
	// Entrypoint names an ABX action's handler.
	Entrypoint string
	// IsCriteria makes Script an expression over event.data, which is Input.
	IsCriteria bool
	Timeout    time.Duration
	Input      json.RawMessage
	// Attributes names the inputs that JavaScript also gets as globals, like a workflow's.
	Attributes []string
}

// Message comes from the child, with one field set. It first sends Ready, and
// then for each Job any number of Log and one Done.
type Message struct {
	Ready bool     `json:",omitempty"`
	Log   *LogLine `json:",omitempty"`
	Done  *Done    `json:",omitempty"`
}

// Level is "log", "warn", "error" or "debug".
type Level string

// LogLine is one call of System.log or its kin.
type LogLine struct {
	Level   Level  `json:"level"`
	Message string `json:"message"`
}

// Done ends a Job.
type Done struct {
	// Left has the inputs tags and customProperties as the script left them, Globals
	// an Orchestrator script's outputs, and Returned a handler's. Each is JSON, or empty.
	Left, Globals, Returned string
	// Met is the answer of criteria.
	Met bool
	// Limit, if set, is the failure: the one that the script passed.
	Limit Limit
	// Failure is empty if the script succeeded. Line counts from the start of
	// the script, and is 0 if not known.
	Failure string
	Line    int
	// Spent says that the child takes no more jobs.
	Spent bool
}

// Limit is something that a script can run out of.
type Limit string

// The limits.
const (
	Time   Limit = "time"
	Memory Limit = "memory"
)

// Edit sets or deletes one key.
type Edit struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Delete bool   `json:"delete,omitempty"`
}

// The failures that either end may be the one to notice.
const (
	TooBig        = "it used more than 256 MiB of memory"
	TooDeep       = "it recursed too deeply"
	TooMuchOutput = "it left more than 1 MiB of outputs"
)

// TooSlow is the failure of a script that outlasts its time.
func TooSlow(timeout time.Duration) string {
	return fmt.Sprintf("it ran for more than %g s", timeout.Seconds())
}

// Clip cuts a script's text to the length of a line of the log.
func Clip(text string) string {
	if len(text) <= maxLineBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxLineBytes], "") + "..."
}
