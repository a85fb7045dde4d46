package drain

import "github.com/tagplane/tagplane/inventory"

// Status says whether every machine has somewhere to go.
type Status string

// The statuses.
const (
	Fits  Status = "fits"
	Stuck Status = "stuck"
)

// Plan says where the machines of some computes would go.
type Plan struct {
	Status Status `json:"status"`
	// Complete is false if the search ran out of steps, so that more may fit.
	Complete bool `json:"complete"`
	// Moves and Stuck are in the order of the machines' names.
	Moves []Move         `json:"moves"`
	Stuck []StuckMachine `json:"stuck"`
	// Loads are those of the computes that are drained or take a machine.
	Loads []Load `json:"loads"`
	// Rules are the anti-affinity rules to make again.
	Rules []Rule `json:"rules,omitempty"`
	Findings
}

// Findings qualify an answer.
type Findings struct {
	// Unplanned is the use that no listed machine explains. It goes nowhere.
	Unplanned []Unplanned `json:"unplanned,omitempty"`
	// Notes say what was assumed, and NotChecked what a status of Fits does not cover.
	Notes      []string `json:"notes,omitempty"`
	NotChecked []string `json:"notChecked,omitempty"`
}

// Move takes a machine to another compute of its region.
type Move struct {
	Machine string `json:"machine"`
	From    string `json:"from"`
	To      string `json:"to"`
	// Datastore is set if its disks must move too.
	Datastore string           `json:"datastore,omitempty"`
	Region    inventory.Region `json:"region"`
	Zone      string           `json:"zone,omitempty"`
	Project   string           `json:"project,omitempty"`
	// Assumed is set if its constraints are not known, so that it keeps the tags
	// of its present place that anything asks for.
	Assumed bool `json:"assumed,omitempty"`
}

// StuckMachine has nowhere to go.
type StuckMachine struct {
	Machine string           `json:"machine"`
	Reason  string           `json:"reason"`
	From    string           `json:"from"`
	Region  inventory.Region `json:"region"`
	Project string           `json:"project,omitempty"`
}

// Load is a compute's use before and after the moves.
type Load struct {
	Compute string           `json:"compute"`
	Region  inventory.Region `json:"region"`
	Drained bool             `json:"drained,omitempty"`
	// Limit is its capacity, less spare hosts, times its overcommit. 0 is no limit.
	Limit  inventory.Size `json:"limit"`
	Before inventory.Use  `json:"before"`
	After  inventory.Use  `json:"after"`
}

// Rule is an anti-affinity rule for the machines that go to one compute.
type Rule struct {
	Name     string           `json:"name"`
	Compute  string           `json:"compute"`
	Region   inventory.Region `json:"region"`
	Machines []string         `json:"machines"`
}

// Unplanned is use of a compute that the plan has no machine for.
type Unplanned struct {
	Compute string           `json:"compute"`
	Region  inventory.Region `json:"region"`
	inventory.Use
}

// Losses says which computes the others could not stand in for.
type Losses struct {
	Status Status `json:"status"`
	// Tried is the number of computes. Computes has those that are stuck.
	Tried    int    `json:"tried"`
	Computes []Loss `json:"computes"`
	Findings
}

// Loss is a compute whose machines the rest could not take.
type Loss struct {
	Compute  string           `json:"compute"`
	Region   inventory.Region `json:"region"`
	Machines int              `json:"machines"`
	Reason   string           `json:"reason"`
	// Complete is false if the search ran out of steps, so that they may fit.
	Complete bool `json:"complete"`
}
