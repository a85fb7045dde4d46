package reporttext

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/words"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

type fact struct{ name, value, aside string }

// facts lists what was chosen for a resource.
func facts(r *report.Resource) []fact {
	zone := fact{"zone", r.Zone, r.Account + "/" + r.Region}
	if r.KubernetesZone != "" {
		zone = fact{"zone", r.KubernetesZone, "Kubernetes"}
	}
	compute := fact{"compute", r.Compute, ""}
	if r.TiedComputes > 0 {
		compute.aside = fmt.Sprintf("first by name of %s equals; Aria may take any", words.Number(r.TiedComputes+1))
	}
	flavor := fact{"flavor", r.Flavor, strings.Trim(r.InstanceType+", "+sizeText(r.Size), ", ")}
	if r.Flavor == "" {
		flavor = fact{"size", sizeText(r.Size), ""}
	}
	network := fact{"network", r.Network, "profile " + r.NetworkProfile}
	if r.Network == "" && r.NetworkProfile != "" {
		network.value = "created on demand"
	}
	return slices.DeleteFunc([]fact{
		zone, compute, flavor, {"image", r.Image, ""}, network, {"storage", r.StorageProfile, ""},
		{"group", r.SecurityGroup, ""}, {"balancer", r.LoadBalancer, ""},
	}, func(f fact) bool { return f.value == "" })
}

func sizeText(size inventory.Size) string {
	var parts []string
	if size.CPU > 0 {
		parts = append(parts, words.Count(size.CPU, "CPU"))
	}
	if size.MemoryMB > 0 {
		parts = append(parts, words.Number(size.MemoryMB)+" MB")
	}
	if size.GPU > 0 {
		parts = append(parts, words.Count(size.GPU, "GPU"))
	}
	return strings.Join(parts, ", ")
}

// labelWidth lines up what follows the label of every row under a resource.
const labelWidth = len(placement.Overridden)

func pad(label string) string {
	return label + strings.Repeat(" ", max(labelWidth-console.Columns(label), 0))
}

func (p *printer) resource(run section) {
	r := run[0]
	p.gap()
	p.paragraph("", p.Styles.Bold(run.label())+"  "+p.Styles.Dim(console.Safe(string(r.Type))))
	t := p.table("  ")
	for _, f := range facts(r) {
		value := console.Safe(f.value)
		if f.aside != "" {
			value += " (" + console.Safe(f.aside) + ")"
		}
		t.Row(pad(p.Styles.Dim(f.name)), value)
	}
	p.out.WriteString(t.String())
	p.constraints(r)
}

func (p *printer) constraints(r *report.Resource) {
	t := p.table("  ")
	var hints []string
	for _, c := range r.Constraints {
		strength := "hard"
		if !c.Hard {
			strength = "soft"
		}
		if c.Weight > 1 {
			strength += fmt.Sprintf(" x%d", c.Weight)
		}
		origin := strength + ", " + string(c.Source)
		// A machine also asks for things of its disks and its network.
		if r.Type.Kind() == placement.Machine && c.Class != placement.OnCompute.String() {
			origin += ", " + c.Class
		}
		if c.Detail != "" {
			origin += ": " + console.Safe(c.Detail)
		}
		t.Row(pad(p.standing(c)), console.Safe(c.Tag), origin)
		saidAbove := slices.ContainsFunc(p.doc.Failures, func(f report.Failure) bool { return strings.HasSuffix(f.Message, c.Hint) })
		if c.Hint != "" && !saidAbove {
			hints = append(hints, c.Hint)
		}
	}
	p.out.WriteString(t.String())
	t = p.table("  ")
	for _, hint := range hints {
		t.Row(pad(p.Styles.Caution("note")), console.Safe(hint))
	}
	p.out.WriteString(t.String())
}

func (p *printer) standing(c report.Constraint) string {
	switch text := string(c.Status); {
	case c.Status == placement.Met:
		return p.Styles.Good(text)
	case c.Status == placement.Unmet && c.Hard:
		return p.Styles.Bad(text)
	default:
		return p.Styles.Caution(text)
	}
}
