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

	tags engine.TagCache
}

// Decide answers a case that has Resources. The decision has no Resources of its own.
func (d *Decider) Decide(c *Case, project *inventory.Project) (*engine.Decision, error) {
	if err := c.planner.base.Work.Spend(0); err != nil {
		return nil, err
	}
	request := &engine.Evaluated{Instances: c.prepared, Project: project, Options: &c.planner.base}
	return engine.Decide(d.Snapshot, request, engine.Options{IgnoreRoom: d.IgnoreRoom, VerdictOnly: &d.tags})
}

// Explain is Decide with the reasons, which cost far more.
func (d *Decider) Explain(c *Case, project *inventory.Project) (*engine.Decision, error) {
	options := c.planner.options(project, c.planner.declared(c.values))
	request := &engine.Evaluated{Instances: c.prepared, Project: project, Options: &options}
	return engine.Decide(d.Snapshot, request, engine.Options{IgnoreRoom: d.IgnoreRoom, Explain: true, Visible: c.planner.file.Visible})
}
