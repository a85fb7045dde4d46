package choices

import (
	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

// TagCheck holds the tags of one template's instances to the rules of the clouds
// that they go to, as a simulation without hooks does. Most cases repeat the tags
// of an earlier one, so it remembers. It is not safe for concurrent use.
type TagCheck struct {
	Settings inventory.Settings

	known map[tagsKey]diag.List
}

// tagsKey is all that a check depends on, the settings aside.
type tagsKey struct {
	resource, tags string
	project        *inventory.Project
	cloud          inventory.AccountType
	nsx, created   bool
}

// Problems returns what is wrong with an instance's tags where it was placed,
// and whether this is the first time of asking. The project may be nil.
func (c *TagCheck) Problems(in *template.Instance, p *placement.Placement, project *inventory.Project) (problems diag.List, first bool) {
	created := engine.Creates(in, p)
	if p.Status != placement.Placed || !created && len(in.Tags) == 0 {
		return nil, false
	}
	key := tagsKey{resource: in.ID.Name, tags: SpellTags(in), project: project, created: created}
	if p.Account != nil {
		key.cloud, key.nsx = p.Account.Type, p.Account.NSX != ""
	}
	problems, known := c.known[key]
	if !known {
		if c.known == nil {
			c.known = map[tagsKey]diag.List{}
		}
		_, problems = engine.TagInstance(in, p, engine.Metadata(in, project), tagging.Identity{}.Tags(), c.Settings)
		c.known[key] = problems
	}
	return problems, !known
}

// SpellTags returns the same text for instances whose own tags, and whose
// interfaces' tags, are the same.
func SpellTags(in *template.Instance) string {
	text := appendTags(make([]byte, 0, 256), in.Tags)
	for _, nic := range in.Interfaces {
		text = appendTags(text, nic.Tags)
	}
	return string(text)
}

func appendTags(text []byte, tags []template.Tag) []byte {
	for i := range tags {
		text = append(append(append(append(text, tags[i].Key...), 0), tags[i].Value...), 0)
	}
	return append(text, 1)
}
