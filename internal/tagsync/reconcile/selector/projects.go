package selector

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

const projectKey = tag.StandardPrefix + "project"

// Projects tells which project the resources of one account are in.
type Projects struct {
	dialect dialect.Dialect
	key     string
	// byTag has each project under its name as the cloud spells it.
	byTag map[string]string
	// The projects of the inventory's machines. A name that several share has none.
	byID, byName map[string]string
}

// NewProjects returns the projects of an account.
func NewProjects(inv *inventory.Inventory, account inventory.Account) *Projects {
	d, _ := dialect.Named(string(account.Type)) // every type of account has one
	p := &Projects{
		dialect: d, key: d.FoldKey(d.SanitizeKey(projectKey)),
		byTag: map[string]string{}, byID: map[string]string{}, byName: map[string]string{},
	}
	for _, project := range inv.Projects {
		p.byTag[d.Sanitize(tag.Tag{Key: projectKey, Value: project.Name}).Value] = project.Name
	}
	for _, project := range inv.Projects {
		p.byTag[project.Name] = project.Name
	}
	for i := range inv.Machines {
		m := &inv.Machines[i]
		if m.Region.Account() != account.Name {
			continue
		}
		p.byID[localID(m.ID)] = m.Project
		if _, shared := p.byName[m.Name]; shared || cloudID.MatchString(m.ID) {
			p.byName[m.Name] = ""
		} else {
			p.byName[m.Name] = m.Project
		}
	}
	return p
}

// cloudID matches the ids that name a live machine, which no name overrules.
var cloudID = regexp.MustCompile(`^(i-[0-9a-f]+|(VirtualMachine:)?vm-\d+|/subscriptions/.+)$`)

// localID drops what a provider puts before the cloud's own id.
func localID(id string) string {
	if !strings.HasPrefix(id, "/") {
		id = id[strings.LastIndexAny(id, "/:")+1:]
	}
	return strings.ToLower(id)
}

// Key is the standard tag that names a project, as the cloud spells it.
func (p *Projects) Key() string { return p.key }

// Of returns a resource's project: that of its standard tag, of its entry among
// the inventory's machines, or of its machine. It is empty if there is none.
func (p *Projects) Of(s *reconcile.Subject) string {
	for _, t := range s.Live {
		if len(t.Key) == len(p.key) && p.dialect.FoldKey(t.Key) == p.key {
			return cmp.Or(p.byTag[t.Value], t.Value)
		}
	}
	switch {
	case s.Machine != nil:
		return p.Of(s.Machine)
	case s.Type != provider.VM || len(p.byID) == 0:
		return ""
	}
	return cmp.Or(p.byID[localID(s.ID)], p.byName[s.Name])
}
