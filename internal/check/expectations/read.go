package expectations

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/source/tagnode"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/tag"
)

// Parse reads a file. The expectations are nil if any of the problems is an error.
//
// Nothing that is written is ever passed over: an empty part would claim less, or
// choose more, than it seems to, so it is an error like a misspelt one.
func Parse(file source.File) ([]Expectation, diag.List) {
	if err := Limit.Check(file.Name, int64(len(file.Text))); err != nil {
		return nil, diag.From(err)
	}
	root, problems := file.Document(Limit.Kind)
	if root == nil {
		return nil, problems
	}
	r := reader{problems}
	list := r.file(root)
	if r.Err() != nil {
		return nil, r.Sorted()
	}
	return list, r.List
}

type reader struct{ diag.List }

func (r *reader) file(root *source.Node) (list []Expectation) {
	if root.Kind != source.Map {
		r.Errorf(root.Pos, "an expectations file is a map with version and expectations, not %s", root.Kind)
		return nil
	}
	if root.Get("resources") != nil && root.Get("expectations") == nil {
		r.Errorf(root.Pos, "this is a template, not an expectations file; name the expectations first")
		return nil
	}
	if n := root.Get("version"); n != nil {
		if number, _ := n.Int(); number != Version {
			r.Errorf(n.Pos, "this tagplane reads expectations of version %d only", Version)
			return nil
		}
	}
	own := *root
	own.Fields = slices.DeleteFunc(slices.Clone(root.Fields), func(f source.Field) bool { return f.Key == "$schema" || strings.HasPrefix(f.Key, "x-") })
	own.CheckKeys(&r.List, Limit.Kind, "version", "expectations")
	entries := root.Get("expectations").Entries()
	if len(entries) == 0 && r.Err() == nil {
		r.Errorf(root.Pos, "the file has no expectations; `tagplane check --init` prints some to start from")
	}
	named := map[string]diag.Pos{}
	for _, n := range entries {
		e := r.expectation(n)
		if earlier, taken := named[e.Name]; taken && e.Name != "" {
			r.Errorf(e.Pos, "the expectation at %s is named %q too", earlier, e.Name)
		}
		named[e.Name] = e.Pos
		list = append(list, e)
	}
	return list
}

func (r *reader) expectation(n *source.Node) Expectation {
	e := Expectation{Pos: n.Pos}
	before := len(r.List)
	if !r.isMap(n, "an expectation", "name", "description", "for", "always", "apart", "placed") {
		return e
	}
	if name := n.Get("name"); name == nil {
		r.Errorf(n.Pos, "an expectation needs a name, which reports know it by")
	} else {
		e.Name = r.line(name, "name")
	}
	if description := n.Get("description"); !description.IsNull() && !description.IsScalar() {
		r.Errorf(description.Pos, "description must be text, not %s", description.Kind)
	}
	e.Description = strings.TrimSpace(n.Get("description").Scalar())
	if selector := n.Get("for"); selector != nil {
		e.For = r.selector(selector)
	}
	if always := n.Get("always"); always != nil {
		e.Always = r.always(always)
	}
	if apart := n.Get("apart"); apart != nil {
		e.Apart = r.apart(apart)
	}
	if placed := n.Get("placed"); placed != nil {
		value, ok := placed.Bool()
		if !ok {
			r.Errorf(placed.Pos, "placed must be true or false")
		}
		e.Placed = &value
	}
	switch aboutPlaces := !e.Always.IsZero() || e.Apart != nil; {
	case len(r.List) > before:
	case e.Placed == nil && !aboutPlaces:
		r.Errorf(n.Pos, "an expectation needs a claim: always, apart or placed")
	case e.Placed != nil && !*e.Placed && aboutPlaces:
		r.Errorf(n.Get("placed").Pos, "placed: false leaves no place for always or apart to be about; give it an expectation of its own")
	}
	return e
}

// isMap reports whether n is a map, and checks its keys.
func (r *reader) isMap(n *source.Node, what string, keys ...string) bool {
	if n.Kind != source.Map {
		r.Errorf(n.Pos, "%s is a map with any of %s, not %s", what, strings.Join(keys, ", "), n.Kind)
		return false
	}
	n.CheckKeys(&r.List, what, keys...)
	return true
}

func (r *reader) selector(n *source.Node) (s Selector) {
	if !r.isMap(n, "for", "templates", "projects", "resources", "inputs", "tags", "asks") {
		return s
	}
	s.Templates = r.names(n, "templates")
	s.Projects = r.names(n, "projects")
	s.Resources = r.names(n, "resources")
	s.Tags = r.constraints(n, "tags")
	s.Asks = r.constraints(n, "asks")
	for _, ask := range s.Asks {
		if ask.Form != tag.Exact {
			r.Errorf(ask.Pos, `asks lists tags, such as pci or "!env:prod"`)
		}
	}
	if inputs := n.Get("inputs"); inputs != nil {
		s.Inputs = r.inputs(inputs)
	}
	return s
}

func (r *reader) inputs(n *source.Node) template.Values {
	if len(n.Fields) == 0 {
		r.Errorf(n.Pos, "inputs is a map from names to values, such as {env: prod}")
	}
	values := template.Values{}
	for _, field := range n.Fields {
		if field.Value.IsNull() {
			r.Errorf(field.Pos, "the input %s has no value; give it one, or leave it out to try them all", field.Key)
		}
		values[field.Key] = expr.FromNode(field.Value)
	}
	return values
}

func (r *reader) always(n *source.Node) (a Always) {
	if !r.isMap(n, "always", "compute", "storage", "network") {
		return a
	}
	if len(n.Fields) == 0 {
		r.Errorf(n.Pos, "always needs compute, storage or network")
	}
	a.Compute = r.constraints(n, "compute")
	a.Storage = r.constraints(n, "storage")
	a.Network = r.constraints(n, "network")
	return a
}

func (r *reader) apart(n *source.Node) *Apart {
	a := &Apart{Pos: n.Pos}
	if wanted, _ := n.Bool(); wanted {
		return a
	}
	if n.Kind != source.Map {
		r.Errorf(n.Pos, "apart takes a map: {by: KEY} for computes that differ in that tag, or {} for different computes")
		return a
	}
	n.CheckKeys(&r.List, "apart", "by")
	if by := n.Get("by"); by != nil {
		a.By = r.line(by, "by")
		a.Pos = by.Pos
	}
	if strings.HasPrefix(a.By, "!") || strings.Contains(a.By, ":") {
		r.Errorf(a.Pos, "by takes one key alone, such as rack")
	} else if err := a.Constraint("").Validate(); err != nil {
		r.Errorf(a.Pos, "%v", err)
	}
	return a
}

// entries returns the entries of a list that may be left out, but not left empty.
func (r *reader) entries(parent *source.Node, key string) []*source.Node {
	n := parent.Get(key)
	if n != nil && len(n.Entries()) == 0 {
		r.Errorf(n.Pos, "%s is empty; fill it in or leave it out", key)
	}
	return n.Entries()
}

func (r *reader) names(parent *source.Node, key string) (names []Name) {
	for _, n := range r.entries(parent, key) {
		name := Name{r.line(n, "each of "+key), n.Pos}
		if key == "templates" {
			name.Text = strings.ReplaceAll(name.Text, `\`, "/")
		}
		if _, err := path.Match(name.Text, ""); err != nil {
			r.Errorf(n.Pos, "%q is not a glob: it has a [ that is not closed, or a bad range", name.Text)
		}
		names = append(names, name)
	}
	return names
}

func (r *reader) constraints(parent *source.Node, key string) (list tag.Constraints) {
	entries := r.entries(parent, key)
	if len(entries) > tag.MaxConstraints {
		r.Errorf(entries[tag.MaxConstraints].Pos, "%s has more entries than the limit of 1,000", key)
		return nil
	}
	for _, n := range entries {
		before := len(r.List)
		read := tagnode.Constraints(&source.Node{Kind: source.List, Items: []*source.Node{n}}, &r.List)
		switch {
		case len(r.List) > before:
		case len(read) == 0:
			r.Errorf(n.Pos, "an entry of %s is empty", key)
		case read[0].Soft:
			r.Errorf(n.Pos, "nothing in an expectation can be soft: it holds or it does not")
		}
		list = append(list, read...)
	}
	return list
}

func (r *reader) line(n *source.Node, what string) string {
	text := strings.TrimSpace(n.Scalar())
	if text == "" || strings.ContainsFunc(text, unicode.IsControl) {
		r.Errorf(n.Pos, "%s must be one line of text", what)
	}
	return text
}
