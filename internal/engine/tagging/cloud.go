package tagging

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

// NotWritten is the code of the warning for tags that have nowhere to go.
const NotWritten diag.Code = "tags-not-written"

// Target is the place that a resource's tags are written to.
type Target struct {
	Account  *inventory.Account
	Settings inventory.Settings
	// Machine is set for a machine, whose tags NSX gets too.
	Machine bool
}

// Cloud is what one cloud gets.
type Cloud struct {
	// Dialect is its name, such as "vsphere".
	Dialect string
	// Tags is all that is written as tags.
	Tags tag.Set
	// Standard is the standard tags as this cloud spells them. They are among
	// Tags, except on vSphere, where they are custom attributes.
	Standard tag.Set
	// Entries say what became of each metadata tag, in its order.
	Entries []dialect.Entry
}

// Clouds returns the set for the account's own cloud, and then for NSX if it
// gets one. A refused set is left out, with errors among the problems.
func (t Target) Clouds(metadata []Tag, standard tag.Set) ([]Cloud, diag.List) {
	var clouds []Cloud
	var problems diag.List
	if t.onVSphere() {
		clouds, problems = t.render(t.Account.Type, metadata, nil)
		for i := range clouds {
			clouds[i].Standard = standard
		}
	} else {
		clouds, problems = t.render(t.Account.Type, metadata, standard)
	}
	if !t.Machine || t.Account.NSX == "" || !t.Settings.ReplicatesToNSX() {
		return clouds, problems
	}
	nsx, more := t.render(inventory.NSX, metadata, nil)
	return append(clouds, nsx...), append(problems, more...)
}

// InterfaceClouds is Clouds for a machine's interface, whose own tags go on its
// NSX port or its cloud's NIC.
func (t Target) InterfaceClouds(tags []Tag) ([]Cloud, diag.List) {
	switch {
	case len(tags) == 0:
		return nil, nil
	case !t.onVSphere():
		return t.render(t.Account.Type, tags, nil)
	case t.Account.NSX != "":
		return t.render(inventory.NSX, tags, nil)
	}
	return nil, diag.List{diag.Warningf(tags[0].Pos,
		"the interface's tags are not written: vSphere cannot tag one, and the account %q has no nsx", t.Account.Name,
	).WithCode(NotWritten)}
}

// CheckRoom refuses an interface whose own tags do not fit beside its machine's,
// which a cloud's NIC gets too.
func (t Target) CheckRoom(nic Interface, machine []Cloud) diag.List {
	if t.onVSphere() || len(nic.Clouds) == 0 || len(machine) == 0 {
		return nil
	}
	d, _ := dialect.Named(machine[0].Dialect)
	keys := map[string]bool{}
	for _, held := range slices.Concat(machine[0].Tags, nic.Clouds[0].Tags) {
		keys[d.FoldKey(held.Key)] = true
	}
	if d.MaxTags() == 0 || len(keys) <= d.MaxTags() {
		return nil
	}
	const format = "%s takes at most %d tags, and with its machine's the interface has %d"
	return diag.List{diag.Errorf(nic.Tags[0].Pos, format, d.Name(), d.MaxTags(), len(keys)).WithCode(diag.Code(dialect.TooMany))}
}

func (t Target) onVSphere() bool {
	return t.Account.Type == inventory.VSphere || t.Account.Type == inventory.VMC
}

// render returns one Cloud, or none if it refuses the set.
func (t Target) render(kind inventory.AccountType, metadata []Tag, standard tag.Set) ([]Cloud, diag.List) {
	d, ok := dialect.Named(string(kind))
	if !ok {
		return nil, diag.List{diag.Errorf(t.Account.Pos, "the rules for tags on %q are not known", kind)}
	}
	// All that a deployment makes, a machine or its disks and interfaces, takes the same tags.
	d = d.ForType("vm")
	policy := cmp.Or(dialect.Policy(t.Settings.OnCollision), dialect.Refuse)
	// The standard tags go first, so that the one too many is the user's.
	result, err := d.Render(slices.Concat(standard, Plain(metadata)), dialect.Options{OnCollision: policy})
	if refused, ok := errors.AsType[*dialect.RefusedError](err); ok {
		return nil, problemsOf(refused.Reasons, diag.Error, metadata, len(standard))
	}
	var written, writtenStandard []tag.Tag
	for i := range result.Entries {
		entry := &result.Entries[i]
		switch {
		case entry.Dropped:
			continue
		case i < len(standard):
			writtenStandard = append(writtenStandard, entry.Written)
		case metadata[i-len(standard)].Unknown:
			entry.Written.Value = entry.Given.Value
		}
		written = append(written, entry.Written)
	}
	cloud := Cloud{d.Name(), tag.NewSet(written...), tag.NewSet(writtenStandard...), result.Entries[len(standard):]}
	return []Cloud{cloud}, problemsOf(result.Warnings, diag.Warning, metadata, len(standard))
}

// problemsOf gives each note the place of its tag. It leaves out the changed
// values that no one could act on: a standard tag's, and a placeholder.
func problemsOf(notes []dialect.Note, severity diag.Severity, metadata []Tag, standards int) diag.List {
	var problems diag.List
	for _, note := range notes {
		about := Tag{Origin: Origin{Source: FromStandard}}
		if note.Index >= standards {
			about = metadata[note.Index-standards]
		}
		if note.Kind == dialect.ValueChanged && (about.Source == FromStandard || about.Unknown) {
			continue
		}
		message := note.Message
		if note.Kind == dialect.TooMany && standards > 0 {
			message += fmt.Sprintf(" (the %d standard tags count too)", standards)
		}
		problems.Add(diag.Problem{Pos: about.Pos, Severity: severity, Code: diag.Code(note.Kind), Message: message})
	}
	return problems
}
