package reporttext

import (
	"maps"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/tag"
)

// tags prints each resource's own tags with their origins, and then the standard ones.
func (p *printer) tags() {
	for _, run := range p.doc.TagRuns() {
		r := run[0]
		if len(r.TagOrigins)+len(r.HookLog) > 0 {
			p.tagList("tags of "+console.Safe(run.Label()), r.CloudTags, r.TagOrigins)
			p.hookLog(r)
		}
		for n, nic := range r.Interfaces {
			if len(nic.TagOrigins) > 0 {
				p.tagList("tags of interface "+words.Number(n)+" of "+console.Safe(run.Label()), nic.CloudTags, nic.TagOrigins)
			}
		}
	}
	p.standardTags()
}

func (p *printer) tagList(title string, clouds map[string]tag.Set, origins []report.TagOrigin) {
	where := "not written"
	if len(clouds) > 0 {
		where = "written to " + words.All(slices.Sorted(maps.Keys(clouds)))
	}
	p.gap()
	p.paragraph("", p.Styles.Bold(title)+"  "+p.Styles.Dim(where))
	t := p.table("  ")
	for _, origin := range origins {
		if origin.RemovedBy != "" {
			t.Row(pad(p.Styles.Dim("removed")), console.Pair(origin.Tag)+
				p.Styles.Dim(console.Safe(" (from "+origin.From+", by "+origin.RemovedBy+")")))
			continue
		}
		t.Row(pad(console.Safe(origin.From)), console.Pair(origin.Tag))
		for _, change := range origin.Changes {
			verb := "is"
			if change.Dropped {
				verb = "loses to"
			}
			t.Row("", p.Styles.Caution("  on "+change.Dialect+" it "+verb)+" "+console.Pair(change.Tag))
		}
	}
	p.out.WriteString(t.String())
}

func (p *printer) hookLog(r *report.Resource) {
	t := p.table("  ")
	for _, line := range r.HookLog {
		t.Row(pad(p.Styles.Dim(string(line.Level))), console.Safe(line.Hook+": "+line.Message))
	}
	p.out.WriteString(t.String())
}

// standardTags gives once what every resource has, and names the keys that differ.
func (p *printer) standardTags() {
	var all []tag.Set
	for i := range p.doc.Resources {
		if standard := p.doc.Resources[i].StandardTags; standard != nil {
			all = append(all, standard)
		}
	}
	if all == nil {
		return
	}
	var shared, own []string
	for _, t := range all[0] {
		name := strings.TrimPrefix(t.Key, tag.StandardPrefix)
		if t.Value == tagging.SimulatedID || slices.ContainsFunc(all, func(set tag.Set) bool { return !set.Has(t) }) {
			own = append(own, name)
		} else {
			shared = append(shared, console.Safe(name+"="+t.Value))
		}
	}
	text := strings.Join(shared, ", ")
	if own != nil {
		text += "; each resource's own " + words.All(own)
	}
	p.gap()
	p.paragraph("", p.Styles.Bold("standard tags")+" "+p.Styles.Dim("("+tag.StandardPrefix+"*)")+"  "+text)
}
