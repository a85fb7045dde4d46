package impact

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/inventory"
)

// Outcome says in words what happens to the resource.
func (c *Change) Outcome() string {
	switch c.Kind {
	case Broken, Stranded, Narrowed, Widened:
		if c.RoomAside {
			return c.Reason + "; today it fails for room or a limit already"
		}
		return c.Reason
	case Fixed:
		return "now goes to " + strings.TrimSuffix(cmp.Or(c.After.Zone, c.After.KubernetesZone)+"/"+c.After.Compute, "/")
	}
	var moves []string
	after := parts(c.After)
	for i, part := range parts(c.Before) {
		// A new zone says enough about the account and the region.
		if part != after[i] && (len(moves) == 0 || part[0] != "account" && part[0] != "region") {
			moves = append(moves, fmt.Sprintf("%s %s → %s", part[0], cmp.Or(part[1], "none"), cmp.Or(after[i][1], "none")))
		}
	}
	return strings.Join(moves, ", ")
}

// parts returns each field of a place under a name for people.
func parts(p report.Place) [][2]string {
	var all [][2]string
	p.Zone = cmp.Or(p.Zone, p.KubernetesZone)
	for kind, name := range p.Names() {
		if kind != inventory.KubernetesZones {
			all = append(all, [2]string{strings.TrimSuffix(kind.Noun(), " mapping"), name})
		}
	}
	return append(all, [2]string{"region", p.Region})
}

// LeaseStories returns a sentence for each change of terms, with all of its projects.
func (r *Report) LeaseStories() []string {
	var stories []string
	projects := map[string][]string{}
	for _, change := range r.Leases {
		terms := change.Before.Terms() + " → " + change.After.Terms()
		if projects[terms] == nil {
			stories = append(stories, terms)
		}
		projects[terms] = append(projects[terms], change.Project)
	}
	for i, terms := range stories {
		stories[i] = "in " + words.Some(projects[terms], 5) + ": " + terms
	}
	return stories
}

// Story is changes that read the same.
type Story struct {
	*Change
	Projects []string
	// Along are the resources that break only because they are connected to this one.
	Along []string
	// Machines are those that are stranded alike.
	Machines []string
}

// Stories joins the changes that differ only in their projects, and those of
// resources that break together.
func (r *Report) Stories() []Story {
	type key struct {
		kind                                      Kind
		template, resource, when, outcome, causes string
	}
	var stories []Story
	at := map[key]int{}
	for i := range r.Changes {
		c := &r.Changes[i]
		atFault := c.Resource
		template := c.Template
		switch c.Kind {
		case Broken:
			atFault = cmp.Or(c.ConnectedTo, atFault)
		case Stranded:
			template = ""
			atFault = ""
		}
		k := key{c.Kind, template, atFault, fmt.Sprint([]choices.Inputs(c.When)), c.Outcome(), strings.Join(c.CauseSummaries(), "\n")}
		if _, known := at[k]; !known {
			at[k] = len(stories)
			stories = append(stories, Story{Change: c})
		}
		stories[at[k]].add(c, atFault)
	}
	return stories
}

func (s *Story) add(c *Change, atFault string) {
	if c.Project != "" && !slices.Contains(s.Projects, c.Project) {
		s.Projects = append(s.Projects, c.Project)
	}
	switch {
	case c.Kind == Stranded:
		s.Machines = append(s.Machines, c.Machine)
	case c.Resource == atFault && s.Resource != atFault:
		s.Change = c
	case c.Resource != atFault && !slices.Contains(s.Along, c.Resource):
		s.Along = append(s.Along, c.Resource)
	}
}

// Resources names the story's resources: "app, and with it db and net".
func (s Story) Resources() string {
	if s.Kind == Stranded {
		return words.Some(s.Machines, 5)
	}
	along := slices.DeleteFunc(slices.Clone(s.Along), func(name string) bool { return name == s.Resource })
	if len(along) == 0 {
		return s.Resource
	}
	return s.Resource + ", and with it " + words.Some(along, 3)
}

// CauseSummaries returns each cause in words.
func (c *Change) CauseSummaries() []string {
	summaries := make([]string, len(c.Causes))
	for i, edit := range c.Causes {
		summaries[i] = edit.Summary
	}
	return summaries
}

// Headline sums up the report in one sentence.
func (r *Report) Headline() string {
	s := r.Summary
	verdict := fmt.Sprintf("%d broken, %d moved, %d fixed", s.Broken, s.Moved, s.Fixed)
	switch {
	case s.Broken+s.Moved+s.Fixed+s.Stranded > 0:
	case s.NotChecked > 0:
		verdict = "Nothing that was checked breaks or moves"
	default:
		verdict = "Nothing breaks or moves"
	}
	for _, kind := range []Kind{Stranded, Narrowed, Widened} {
		if n := *s.count(kind); n > 0 {
			verdict += fmt.Sprintf(", %d %s", n, kind)
		}
	}
	if s.NotChecked > 0 {
		verdict = "Not proved safe: " + words.Count(s.NotChecked, "thing") + " that the change may reach could not be checked. " + verdict
	}
	if len(r.Leases) > 0 {
		verdict += ", and the lease changes in " + words.Count(len(r.Leases), "project")
	}
	return fmt.Sprintf("%s: %s, tried on %s of %s.", verdict, r.extent(), words.Count(s.Placements, "placement"), words.Count(s.Templates, "template"))
}

func (r *Report) extent() string {
	at := slices.IndexFunc(r.Edits, func(e *Edit) bool { return e.Kind == Templates })
	if at < 0 {
		return words.Count(len(r.Edits), "edit") + " to the inventory"
	}
	return words.Count(len(r.Edits[at].Objects), "changed template") + " and " + words.Count(len(r.Edits)-1, "edit") + " to the inventory"
}
