package rename

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/impact"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/source/rewrite"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// File is one of the user's files, as it is on disk.
type File struct {
	Name string
	Data []byte
	// Imported is set if an import wrote it. It is then never edited: its source must change.
	Imported bool
}

// Template is a File with what it parses as.
type Template struct {
	File
	Parsed *choices.File
}

// Estate is all that a tag is renamed in.
type Estate struct {
	// Inventory is what InventoryFiles load as.
	Inventory      *inventory.Inventory
	InventoryFiles []File
	Templates      []Template
	Expectations   []File
}

// Plan is a rename that has been worked out, and not yet written.
type Plan struct {
	Edits  []Edit   `json:"edits"`
	Manual []Manual `json:"manual"`
	// Proved is set if every choice of every template keeps its possible places, after each of Steps too.
	Proved bool `json:"proved"`
	// Disproof says why not.
	Disproof *Disproof `json:"disproof,omitempty"`
	// Steps are there only if part of the rename is in imported files.
	Steps []Step `json:"steps,omitempty"`
	// Rule is a rules file that makes the same change on live resources.
	Rule string `json:"rule"`
	// Compared counts the combinations of inputs, summed over the projects.
	Compared int `json:"compared"`

	// Files are those that change, with their new bytes.
	Files    []File    `json:"-"`
	Warnings diag.List `json:"-"`
}

// Edit is a changed line. Its secrets are redacted, and a very long one is only described.
type Edit struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// Manual is something that is left to a person.
type Manual struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// Disproof is what a rename would change, or what stands in the way of telling.
type Disproof struct {
	// Step counts from 1, and is 0 if there are none.
	Step    int             `json:"step,omitempty"`
	Changes []impact.Change `json:"changes"`
	// NotChecked has what could not be compared, and may differ.
	NotChecked diag.List `json:"notChecked"`
}

// draft is one file on its way through a rename.
type draft struct {
	File
	*editor
	// edited is nil if nothing changes.
	edited   []byte
	lines    []rewrite.Line
	mentions []mention

	// These are a template's. The first is nil if it is broken.
	template      *templateFile
	before, after *choices.File
	// mirrored is set if each of its requests is exactly its renamed self.
	mirrored bool
}

// Make works out a rename and proves it. An error is bad input, or that of ctx.
func Make(ctx context.Context, r Renaming, estate Estate, options choices.Options) (*Plan, error) {
	p := &planner{renaming: r, before: estate.Inventory, options: options, Plan: Plan{Edits: []Edit{}, Manual: []Manual{}, Rule: r.rule()}}
	if err := p.draftAll(ctx, estate); err != nil {
		return nil, err
	}
	if err := p.checkFound(); err != nil {
		return nil, err
	}
	p.Manual = append(p.Manual, r.hooksThatMention(estate.Inventory)...)
	for _, d := range p.all() {
		p.report(d)
	}
	p.Steps = p.steps()
	if err := p.prove(ctx); err != nil {
		return nil, err
	}
	slices.SortFunc(p.Manual, func(a, b Manual) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Reason, b.Reason))
	})
	p.Manual = slices.Compact(p.Manual)
	p.Warnings = p.Warnings.Sorted()
	return &p.Plan, nil
}

type planner struct {
	Plan
	renaming Renaming
	options  choices.Options
	before   *inventory.Inventory
	// mirrored is set if no tags are joined, and the inventory is exactly its renamed self.
	mirrored bool

	inventory, templates, expectations []*draft
}

func (p *planner) all() []*draft { return slices.Concat(p.inventory, p.templates, p.expectations) }

func (p *planner) draftAll(ctx context.Context, estate Estate) (err error) {
	for _, file := range estate.InventoryFiles {
		d, err := p.open(file)
		if err != nil {
			return err
		}
		d.Imported = d.Imported || slices.ContainsFunc(d.documents, func(n *source.Node) bool { return n.Get("imports") != nil })
		d.mentions = d.inventoryFile()
		d.apply()
		p.inventory = append(p.inventory, d)
	}
	parsed := make([]*choices.File, len(estate.Templates))
	files := map[*choices.File]File{}
	for i, t := range estate.Templates {
		parsed[i] = t.Parsed
		files[t.Parsed] = t.File
	}
	p.templates, err = choices.Each(ctx, parsed, nil, func(_ context.Context, f *choices.File) (*draft, error) { return p.draftTemplate(files[f], f) })
	if err != nil {
		return err
	}
	for _, file := range estate.Expectations {
		d, err := p.open(file)
		if err != nil {
			return err
		}
		d.expectationsFile(p.templates)
		d.apply()
		p.expectations = append(p.expectations, d)
	}
	return nil
}

func (p *planner) open(file File) (*draft, error) {
	text, err := source.Decode(file.Name, file.Data)
	if err != nil {
		return nil, err
	}
	documents, problems := text.Documents()
	return &draft{File: file, editor: newEditor(p.renaming, documents)}, problems.Err()
}

func (p *planner) draftTemplate(file File, parsed *choices.File) (*draft, error) {
	if parsed.Template == nil {
		d := &draft{File: file, editor: newEditor(p.renaming, nil), before: parsed, after: parsed}
		if problem := parsed.Problems.Only(diag.Error)[0]; len(parsed.Text) == 0 || p.renaming.mentionedIn(string(parsed.Text)) {
			d.leave(diag.Pos{File: file.Name, Line: max(problem.Line, 1)}, "the template may ask for the old tag, but cannot be read: %s", problem.Message)
		} else {
			d.notes.Warningf(problem.Pos, "the template does not name the old tag, and was left out: %s", problem.Message)
		}
		return d, nil
	}
	d, err := p.open(file)
	if err != nil {
		return nil, err
	}
	d.before = parsed
	d.after = parsed
	d.template = d.templateFile(p.before.PropertyGroups)
	// An import names a released version NAME@VERSION, and Aria never changes one.
	d.Imported = d.Imported || len(p.before.Imports) > 0 && strings.Contains(filepath.Base(file.Name), "@")
	if d.apply(); d.edited != nil {
		text, _ := source.Decode(file.Name, d.edited) // it has been read back
		d.after = choices.Parse(text)
		d.mentions = []mention{{asks, "the released version " + filepath.Base(file.Name), d.spans[0].Pos}}
	} else {
		d.after = new(*parsed)
		clear(d.template.respelling.options)
	}
	if respelling := &d.template.respelling; len(respelling.options)+len(respelling.slots) > 0 {
		d.after.Respell = respelling.value
	}
	return d, nil
}

func (d *draft) apply() {
	if len(d.spans) == 0 {
		return
	}
	var err error
	if d.edited, d.lines, err = rewrite.Apply(d.Data, d.documents, d.edits()); err != nil {
		d.withhold(func(s span, n *need) string {
			return fmt.Sprintf("%q is to become %q, but the file would not read back with that change alone", s.text(), n.text)
		})
	}
}

// checkFound refuses a slip of the hand, which would otherwise be proved at once.
func (p *planner) checkFound() error {
	seen := p.seen()
	for _, entry := range p.before.Taxonomy {
		seen[tag.Tag{Key: entry.Name}] = true
		for _, value := range entry.Values {
			seen[tag.Tag{Key: entry.Name, Value: value}] = true
		}
	}
	known := slices.Collect(maps.Keys(seen))
	for _, pair := range p.renaming {
		if slices.ContainsFunc(known, pair.covers) {
			continue
		}
		var names []string
		for _, t := range known {
			names = append(names, t.Key, shown(t))
		}
		return fmt.Errorf("nothing offers or asks for %q%s", pair.From, suggest.Hint(pair.From.String(), names))
	}
	return nil
}

// seen returns every tag that is offered or asked for before the rename.
func (p *planner) seen() map[tag.Tag]bool {
	seen := map[tag.Tag]bool{}
	for _, d := range p.all() {
		maps.Copy(seen, d.seen)
	}
	for _, account := range p.before.Accounts {
		seen[account.Type.Tag()] = true
	}
	return seen
}

func (p *planner) report(d *draft) {
	p.Manual = append(p.Manual, d.manual...)
	p.Warnings.Add(d.notes...)
	switch {
	case d.edited == nil:
	case d.Imported:
		for _, m := range d.mentions {
			p.Manual = append(p.Manual, Manual{m.pos.File, m.pos.Line, fmt.Sprintf("%s %s the old tag, and an import wrote this file; follow the steps", m.object, m.use)})
		}
	default:
		p.Files = append(p.Files, File{Name: d.Name, Data: d.edited})
		for _, line := range d.lines {
			before, after := shownLines(line)
			p.Edits = append(p.Edits, Edit{d.Name, line.Number, before, after})
		}
	}
}

// shownLines keeps a password that shares a line with a tag out of the output, and
// a whole file that is on one line.
func shownLines(line rewrite.Line) (before, after string) {
	const maxLength = 400
	shown := [2]string{line.Before, line.After}
	for i, text := range shown {
		if shown[i], _ = secret.RedactYAML(text); len(shown[i]) > maxLength {
			shown[i] = fmt.Sprintf("(a line of %d bytes)", len(text))
		}
	}
	return shown[0], shown[1]
}
