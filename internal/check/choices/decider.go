package choices

import (
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/inventory"
)

// Decider decides the cases of one template on a snapshot. It is not safe for concurrent use.
type Decider struct {
	Snapshot engine.Snapshot
	// IgnoreRoom sets room and limits aside.
	IgnoreRoom bool
	// Places is as in engine.Options.
	Places *engine.PlaceCache

	tags     engine.TagCache
	failures map[caseInView][]Failure
}

type caseInView struct {
	*Case
	view *engine.View
}

// Decide answers a case that has Resources. The decision has no Resources of its own.
func (d *Decider) Decide(c *Case, project *inventory.Project) (*engine.Decision, error) {
	if err := c.planner.base.Work.Spend(0); err != nil {
		return nil, err
	}
	request := &engine.Evaluated{Instances: c.prepared, Project: project, Options: &c.planner.base}
	return engine.Decide(d.Snapshot, request, engine.Options{IgnoreRoom: d.IgnoreRoom, VerdictOnly: &d.tags, Places: d.Places})
}

// Explain is Decide with the reasons, which cost far more.
func (d *Decider) Explain(c *Case, project *inventory.Project) (*engine.Decision, error) {
	return d.explain(c, project, engine.Options{})
}

func (d *Decider) explain(c *Case, project *inventory.Project, what engine.Options) (*engine.Decision, error) {
	what.Explain = true
	what.IgnoreRoom = d.IgnoreRoom
	what.Visible = c.planner.file.Visible
	options := c.planner.options(project, c.planner.declared(c.values))
	request := &engine.Evaluated{Instances: c.prepared, Project: project, Options: &options}
	return engine.Decide(d.Snapshot, request, what)
}
