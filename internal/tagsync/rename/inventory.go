package rename

import (
	"regexp"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/inventory"
)

// inventoryFile reads one of a valid inventory's files, and returns the mentions
// that are renamed, by what each does.
func (e *editor) inventoryFile() (mentions []mention) {
	for _, document := range e.documents {
		for _, list := range document.Fields {
			for _, object := range list.Value.Entries() {
				kind := inventory.Kind(list.Key)
				for _, field := range object.Fields {
					before := len(e.spans)
					if use := e.inventoryField(kind, field); use != "" && len(e.spans) > before {
						mentions = append(mentions, mention{use, kind.Noun() + " " + object.Get("name").Scalar(), field.Pos})
					}
				}
				if kind == inventory.Taxonomy {
					e.taxonomyEntry(object)
				}
			}
		}
	}
	e.withholdShared()
	return mentions
}

// use is what an object does with a tag.
type use string

const (
	offers use = "offers"
	asks   use = "asks for"
)

// mention is an object that has an old tag.
type mention struct {
	use    use
	object string
	pos    diag.Pos
}

// inventoryField returns "" for what no one has to change in Aria.
func (e *editor) inventoryField(kind inventory.Kind, field source.Field) use {
	read := func(p phrase, pos diag.Pos) { e.read(p, asTag, pos) }
	switch {
	case kind.Noun() == "":
	case kind == inventory.Machines:
		e.machineField(field)
	case field.Key == "tags", field.Key == "externalTags", field.Key == "dedicated":
		e.eachTag(field.Value, read)
		return offers
	case field.Key == "computeTags":
		e.eachTag(field.Value, read)
		return asks
	case field.Key == "constraints" && kind == inventory.Projects:
		for _, class := range field.Value.Fields {
			e.constraints(class.Value)
		}
		return asks
	case field.Key == "constraints":
		e.constraints(field.Value)
		return asks
	case field.Key == "resourceTags":
		e.noteMetadata(field.Value)
	}
	return ""
}

// machineField keeps what a running machine asked for in step with what its compute offers.
func (e *editor) machineField(field source.Field) {
	switch field.Key {
	case "constraints", "storageConstraints":
		e.constraints(field.Value)
	case "interfaces":
		for _, nic := range field.Value.Entries() {
			e.constraints(nic.Get("constraints"))
		}
	}
}

func (e *editor) taxonomyEntry(entry *source.Node) {
	name := entry.Get("name")
	if renamed := e.renaming.Key(name.Scalar()); renamed != name.Scalar() {
		e.want(e.whole(scalarOf(name)), renamed)
	}
	values := entry.Get("values").Entries()
	lists := func(value string) int {
		return slices.IndexFunc(values, func(n *source.Node) bool { return n.Scalar() == value })
	}
	for _, p := range e.renaming {
		if p.isKey() || p.From.Key != name.Scalar() {
			continue
		}
		pattern, err := regexp.Compile("^(?:" + entry.Get("pattern").Scalar() + ")$")
		matches := func(value string) bool {
			return err == nil && entry.Get("pattern") != nil && pattern.MatchString(value)
		}
		switch at := lists(p.From.Value); {
		case at >= 0 && p.To.Key == p.From.Key && p.From.Value != "" && p.To.Value != "" && (lists(p.To.Value) < 0 || e.renaming.Tag(p.To) != p.To):
			e.want(e.whole(scalarOf(values[at])), p.To.Value)
		case at >= 0:
			e.tell(values[at].Pos, "the taxonomy allows %s; take that out, and see that it allows %s", p.From, p.To)
		case matches(p.From.Value) && (p.To.Key != p.From.Key || !matches(p.To.Value) && lists(p.To.Value) < 0):
			e.tell(entry.Get("pattern").Pos, "the taxonomy's pattern allows %s, and not %s", p.From, p.To)
		}
	}
}

// hooksThatMention returns the scripts that a person must read.
func (r Renaming) hooksThatMention(inv *inventory.Inventory) (manual []Manual) {
	for _, hook := range inv.Hooks {
		if r.mentionedIn(hook.Script + "\n" + hook.Criteria + "\n" + string(hook.Inputs)) {
			pos := hook.Pos
			if hook.File != "" && r.mentionedIn(hook.Script) {
				pos = hook.ScriptPos
			}
			manual = append(manual, Manual{pos.File, pos.Line, "the hook " + hook.Name + " seems to name the old tag, and a script is not edited"})
		}
	}
	return manual
}
