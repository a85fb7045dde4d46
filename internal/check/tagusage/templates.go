package tagusage

import (
	"context"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/source/tagnode"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Collect tries every choice of the templates, and returns all that they and
// the inventory, which may be nil, do with tags. Broken files add nothing.
func Collect(ctx context.Context, inv *inventory.Inventory, files []*choices.File, options choices.Options) (Catalog, error) {
	if err := options.CheckProjects(inv); err != nil {
		return nil, err
	}
	site := choices.SiteOf(inv)
	uses, err := choices.Each(ctx, files, options.Progress, func(ctx context.Context, f *choices.File) ([]Use, error) {
		if f.Template == nil {
			return nil, nil
		}
		planner := site.Planner(ctx, f, options)
		uses := NewCollector(f)
		projects, _ := options.ProjectsOf(f, inv)
		var last *choices.Plan
		for _, project := range projects {
			if plan := planner.Plan(project); plan != last {
				uses.AddPlan(plan)
				last = plan
			}
		}
		for _, variants := range planner.Variants(projects[:1]) {
			uses.Add(variants)
		}
		return uses.Uses(), nil
	})
	if err != nil {
		return nil, err
	}
	return NewCatalog(inv, uses...), nil
}

// NewCollector gathers what a template does with tags in any of its cases.
func NewCollector(f *choices.File) *Collector {
	return &Collector{file: f, seen: map[Use]bool{}, open: map[diag.Pos]bool{}}
}

// AddPlan adds the cases of a plan.
func (c *Collector) AddPlan(plan *choices.Plan) {
	c.Add(plan.Cases)
	c.hasGaps = c.hasGaps || len(plan.Gaps) > 0 || slices.ContainsFunc(plan.Cases, func(c choices.Case) bool { return c.Arbitrary })
}

// Uses returns all that was gathered.
func (c *Collector) Uses() []Use {
	if c.hasGaps {
		root, _ := c.file.Document("a template")
		if resources := root.Get("resources"); resources != nil {
			for _, resource := range resources.Fields {
				c.addWritten(resource.Key, resource.Value)
			}
		}
	}
	return c.uses
}

// Collector is the uses of one template.
type Collector struct {
	hasGaps bool
	file    *choices.File
	seen    map[Use]bool
	uses    []Use
	// open are the places of the constraints that any text can complete.
	open map[diag.Pos]bool
}

func (c *Collector) add(use Use) {
	if use.User.File != c.file.Name { // a value from a property group
		use.User.Pos = c.file.PlaceOf(use.User.Resource)
	}
	if !c.seen[use] {
		c.seen[use] = true
		c.uses = append(c.uses, use)
	}
}

func (c *Collector) user(resource string, pos diag.Pos) User {
	return User{Kind: Templates, Name: c.file.Name, Resource: resource, Pos: pos}
}

// Add adds cases.
func (c *Collector) Add(cases []choices.Case) {
	for _, one := range cases {
		add := c.add
		if one.Arbitrary {
			add = func(use Use) { c.open[use.User.Pos] = c.open[use.User.Pos] || !c.seen[use] }
		}
		for i := range one.Instances {
			in := &one.Instances[i]
			for constraint := range in.AllConstraints() {
				constraintUses(tag.Constraints{*constraint}, c.user(in.ID.Name, in.Pos), add)
			}
			if len(one.Guessed) > 0 || one.Arbitrary {
				continue
			}
			c.addMetadata(in.ID.Name, in.Tags)
			for _, nic := range in.Interfaces {
				c.addMetadata(in.ID.Name, nic.Tags)
			}
		}
	}
}

func (c *Collector) addMetadata(resource string, tags []template.Tag) {
	for _, t := range tags {
		use := Use{Tag: t.Tag, Role: Writes, User: c.user(resource, t.Pos)}
		if t.Unknown != nil {
			if strings.Contains(t.Key, t.Unknown.Placeholder()) {
				continue
			}
			use.Tag.Value = ""
			use.User.AnyValue = true
		}
		c.add(use)
	}
}

// addWritten reads constraints as they are written, for where evaluating could
// not tell. One such as "env:${input.env}" then asks for any value of its key.
func (c *Collector) addWritten(resource string, n *source.Node) {
	for _, field := range n.Fields {
		if field.Key == "properties" || field.Key == "storage" {
			c.addWritten(resource, field.Value)
		}
	}
	var reported diag.List // by evaluating
	for _, written := range tagnode.Constraints(n.Get("constraints"), &reported) {
		switch user := c.user(resource, written.Pos); {
		case !strings.Contains(written.String(), "${"):
			constraintUses(tag.Constraints{written}, user, c.add)
		case written.Form == tag.Exact && !strings.Contains(written.Tag.Key, "${") && c.isOpen(resource, written.Pos):
			user.Constraint = written.Tag.Key + ":*"
			user.Soft = written.Soft
			user.AnyValue = true
			c.add(Use{Tag: tag.Tag{Key: written.Tag.Key}, Role: Asks, User: user})
		}
	}
}

// isOpen reports whether the constraint at pos took at most one value in the
// cases, as it does when free text and not a list of choices completes it.
func (c *Collector) isOpen(resource string, pos diag.Pos) bool {
	values := 0
	for _, use := range c.uses {
		if use.Role == Asks && use.User.Resource == resource && use.User.Line == pos.Line {
			values++
		}
	}
	return values <= 1 || c.open[pos]
}
