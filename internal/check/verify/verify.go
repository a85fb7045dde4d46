// Package verify holds tagplane's rules against the machines that run. It makes
// each machine's request twice: as it was, and tied to the compute that it has.
package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// Verdict is what our rules make of where a machine runs.
type Verdict string

// The verdicts.
const (
	// Agrees is where we would put it, or a place tied with that, use aside.
	Agrees Verdict = "agrees"
	// Allowed is a possible place that we rank lower.
	Allowed Verdict = "allowed"
	// Contradicts is where a hard rule forbids.
	Contradicts Verdict = "contradicts"
	// Unchecked is for a machine whose constraints could not be known.
	Unchecked Verdict = "unchecked"
)

// Rule is the kind of hard rule that a machine contradicts.
type Rule string

// The rules.
const (
	ZoneRule       Rule = "zone"
	CloudRule      Rule = "cloud-type"
	ConstraintRule Rule = "constraint"
	ImageRule      Rule = "image"
	DedicatedRule  Rule = "dedicated"
	NetworkRule    Rule = "network"
	StorageRule    Rule = "storage"
	ApartRule      Rule = "apart"
)

// Judgement is a verdict with its reason.
type Judgement struct {
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason"`
	Rule    Rule    `json:"rule,omitempty"`
}

// Machine is a running machine, judged.
type Machine struct {
	Name       string           `json:"name"`
	Region     inventory.Region `json:"region"`
	Compute    string           `json:"compute"`
	Project    string           `json:"project"`
	Deployment string           `json:"deployment,omitempty"`
	Judgement

	running *inventory.Machine
	// partner is the one that it is not apart from.
	partner *inventory.Machine
}

// Summary counts the machines by verdict.
type Summary struct {
	Agrees      int `json:"agrees"`
	Allowed     int `json:"allowed"`
	Contradicts int `json:"contradicts"`
	Unchecked   int `json:"unchecked"`
	// WithoutProject counts those that were not judged.
	WithoutProject int `json:"withoutProject"`
}

// Report has the machines in the order of their names.
type Report struct {
	Machines []Machine `json:"machines"`
	Summary  Summary   `json:"summary"`
}

// All wants every machine.
func All(*inventory.Machine) bool { return true }

// Run judges the machines that are wanted. Others still count where one must be apart from them.
func Run(inv *inventory.Inventory, wanted func(*inventory.Machine) bool) *Report {
	r := &Report{Machines: []Machine{}}
	j := newJudge(inv)
	for i, compute := range inv.MachineComputes() {
		if m := &inv.Machines[i]; m.Project == "" && wanted(m) {
			r.Summary.WithoutProject++
		} else if m.Project != "" {
			r.Machines = append(r.Machines, Machine{
				Name: m.Name, Region: m.Region, Compute: m.Compute, Project: m.Project, Deployment: m.Deployment,
				Judgement: j.machine(m, compute), running: m,
			})
		}
	}
	slices.SortStableFunc(r.Machines, func(a, b Machine) int { return cmp.Compare(a.Name, b.Name) })
	j.keepApart(r.Machines)
	r.Machines = slices.DeleteFunc(r.Machines, func(m Machine) bool { return !wanted(m.running) })
	counts := map[Verdict]*int{Agrees: &r.Summary.Agrees, Allowed: &r.Summary.Allowed, Contradicts: &r.Summary.Contradicts, Unchecked: &r.Summary.Unchecked}
	for _, m := range r.Machines {
		*counts[m.Verdict]++
	}
	return r
}

// pinKey is that of a tag which only one compute has. No file can hold it.
const pinKey = "\x00compute"

func pin(compute int) tag.Tag { return tag.Tag{Key: pinKey, Value: fmt.Sprint(compute)} }

type judge struct {
	inv *inventory.Inventory
	// today is the inventory as it is. In anyDay all is available, and each compute has its pin.
	today, anyDay *placement.Usage
	zonesOf       [][]*inventory.Zone // by compute
	mapped        map[inventory.Ref]bool

	best   map[string]*placement.ZoneVerdict // by request; nil if it has no place today
	judged map[string]Judgement
}

func newJudge(inv *inventory.Inventory) *judge {
	j := &judge{
		inv: inv, zonesOf: make([][]*inventory.Zone, len(inv.Computes)),
		mapped: map[inventory.Ref]bool{}, best: map[string]*placement.ZoneVerdict{}, judged: map[string]Judgement{},
	}
	for z, members := range inv.Members() {
		for _, c := range members {
			j.zonesOf[c] = append(j.zonesOf[c], &inv.Zones[z])
		}
	}
	for _, f := range inv.Flavors {
		j.mapped[inventory.Ref{Kind: inventory.Flavors, Region: f.Region, Name: f.Name}] = true
	}
	for _, image := range inv.Images {
		j.mapped[inventory.Ref{Kind: inventory.Images, Region: image.Region, Name: image.Name}] = true
	}
	anyDay := *inv
	anyDay.Accounts = slices.Clone(inv.Accounts)
	anyDay.Zones = slices.Clone(inv.Zones)
	anyDay.Computes = slices.Clone(inv.Computes)
	for i := range anyDay.Accounts {
		anyDay.Accounts[i].Available = nil
	}
	for i := range anyDay.Zones {
		anyDay.Zones[i].Available = nil
	}
	for i := range anyDay.Computes {
		anyDay.Computes[i].Available = nil
		anyDay.Computes[i].Tags = tag.Union(inv.Computes[i].Tags, tag.Set{pin(i)})
	}
	j.today = placement.NewIndex(inv).NewUsage()
	j.anyDay = placement.NewIndex(&anyDay).NewUsage()
	return j
}

func (j *judge) machine(m *inventory.Machine, compute int) Judgement {
	if m.ConstraintsUnknown {
		return Judgement{Verdict: Unchecked, Reason: "what its request asked for is not known"}
	}
	c := &candidate{judge: j, machine: m, project: j.inv.Project(m.Project), compute: compute}
	c.request = j.requestOf(m)
	c.key = keyOf(c.request)
	key := fmt.Sprintf("%s %d %q %q", c.key, compute, m.Networks, m.Datastores)
	if _, known := j.judged[key]; !known {
		j.judged[key] = c.judgement()
	}
	return j.judged[key]
}

// requestOf returns the machine first, and then its networks. It leaves out a
// mapping that has been retired since, which says nothing about our rules.
func (j *judge) requestOf(m *inventory.Machine) placement.Request {
	mapped := func(kind inventory.Kind, name string) string {
		if j.mapped[inventory.Ref{Kind: kind, Region: m.Region, Name: name}] {
			return name
		}
		return ""
	}
	resources := []placement.Resource{{
		ID: placement.ID{Name: "machine"}, Type: "Cloud.Machine", Constraints: m.Constraints, BootDisk: m.StorageConstraints,
		Flavor: mapped(inventory.Flavors, m.Flavor), Image: mapped(inventory.Images, m.Image),
	}}
	if own := placement.Type(m.Type); own.Kind() == placement.Machine {
		resources[0].Type = own
	}
	for i, nic := range m.Interfaces {
		id := placement.ID{Name: fmt.Sprint("network", i)}
		resources[0].Networks = append(resources[0].Networks, id)
		resources = append(resources, placement.Resource{ID: id, Type: "Cloud.Network", NetworkType: placement.NetworkType(nic.NetworkType), Constraints: nic.Constraints})
	}
	return placement.Request{Project: m.Project, Resources: resources, IgnoreRoom: true}
}

// keyOf is the same for requests that ask for the same.
func keyOf(request placement.Request) string {
	var key strings.Builder
	key.WriteString(request.Project)
	for _, r := range request.Resources {
		fmt.Fprintf(&key, "\n%q%q%q%q", r.Type, r.Flavor, r.Image, r.NetworkType)
		for _, list := range []tag.Constraints{r.Constraints, r.BootDisk} {
			for _, c := range list {
				fmt.Fprintf(&key, "%q%d", c.String(), c.Cost())
			}
			key.WriteByte(';')
		}
	}
	return key.String()
}

// keepApart finds the machines of a deployment that share what they must not.
func (j *judge) keepApart(machines []Machine) {
	type spot struct{ project, deployment, group, by, value string }
	holders := map[spot]*Machine{}
	for i := range machines {
		m := &machines[i]
		for _, c := range m.running.Constraints {
			if c.Form != tag.Apart || m.Deployment == "" || j.inv.Settings.Target == inventory.TargetAria {
				continue
			}
			what := []string{"the compute " + m.Compute + " in " + string(m.Region)}
			if c.Tag.Key != "" {
				what = nil
				for _, value := range j.inv.Compute(m.Region, m.Compute).AllTags().Values(c.Tag.Key) {
					what = append(what, fmt.Sprintf("%q", tag.Tag{Key: c.Tag.Key, Value: value}))
				}
			}
			for _, value := range what {
				at := spot{m.Project, m.Deployment, cmp.Or(c.Group, m.running.Resource), c.Tag.Key, value}
				if other := holders[at]; other == nil {
					holders[at] = m
				} else if other != m {
					m.shares(value, other)
					other.shares(value, m)
				}
			}
		}
	}
}

func (m *Machine) shares(what string, other *Machine) {
	if m.Verdict != Contradicts {
		m.Judgement = Judgement{Contradicts, fmt.Sprintf("it shares %s with %s, which it must be apart from", what, other.Name), ApartRule}
		m.partner = other.running
	}
}
