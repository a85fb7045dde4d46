package expectations

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Selector chooses the machines that meet all of its parts. The zero Selector chooses all.
type Selector struct {
	Templates, Projects, Resources []Name
	// Inputs are values that the request has.
	Inputs template.Values
	// Tags are constraints on a machine's metadata tags.
	Tags tag.Constraints
	// Asks are tags that its hard constraints, or its project's, must each name:
	// in a negation if Not is set, and else in a positive constraint.
	Asks tag.Constraints
}

// Name is a name or a glob, and where it is written.
type Name struct {
	Text string
	Pos  diag.Pos
}

// Match says whether a machine is chosen. The least of several is the answer for them all.
type Match uint8

// The answers. Maybe is for a machine of which too little is known.
const (
	No Match = iota
	Maybe
	Yes
)

// HasProject reports whether the machines of a project can be chosen.
func (s *Selector) HasProject(name string) bool { return hasName(s.Projects, name) }

// HasResource reports whether the instances of a resource can be chosen.
func (s *Selector) HasResource(name string) bool { return hasName(s.Resources, name) }

func hasName(names []Name, name string) bool {
	return len(names) == 0 || slices.ContainsFunc(names, func(n Name) bool { return n.Matches(name) })
}

// HasTemplate reports whether the machines of a template can be chosen.
func (s *Selector) HasTemplate(file string) bool {
	return len(s.Templates) == 0 || slices.ContainsFunc(s.Templates, func(n Name) bool { return n.MatchesFile(file) })
}

// IsGlob reports whether n can match more than one name.
func (n Name) IsGlob() bool { return strings.ContainsAny(n.Text, "*?[") }

// Matches reports whether n is a name, or a glob that matches it.
func (n Name) Matches(name string) bool { return matches(n.Text, name) }

func matches(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // a bad pattern matches only itself
	return pattern == name || matched && name != ""
}

// MatchesFile reports whether n matches the end of a file's path, so that the
// folder which a command runs in makes no difference. The extension is not
// compared, since a server and Aria know a template without one.
func (n Name) MatchesFile(file string) bool {
	pattern := segments(n.Text)
	names := segments(file)
	if file == "" || matchesEnd(pattern, names) {
		return file != ""
	}
	// An import names each version of a template NAME@VERSION.
	base := &names[len(names)-1]
	*base, _, _ = strings.Cut(*base, "@")
	return matchesEnd(pattern, names)
}

func segments(file string) []string {
	file = path.Clean(filepath.ToSlash(file))
	if ext := path.Ext(file); strings.EqualFold(ext, ".yaml") || strings.EqualFold(ext, ".yml") {
		file = strings.TrimSuffix(file, ext)
	}
	return strings.Split(file, "/")
}

// matchesEnd takes "**" for any number of segments.
func matchesEnd(pattern, file []string) bool {
	// ends[i] says that the pattern so far matches segments that end before file[i].
	ends := slices.Repeat([]bool{true}, len(file)+1)
	for _, segment := range pattern {
		if segment == "**" {
			for i := range file {
				ends[i+1] = ends[i+1] || ends[i]
			}
			continue
		}
		for i := len(file) - 1; i >= 0; i-- {
			ends[i+1] = ends[i] && matches(segment, file[i])
		}
		ends[0] = false
	}
	return ends[len(file)]
}

// MatchTags judges a machine's metadata tags, some of which may not be known yet.
func (s *Selector) MatchTags(tags []tagging.Tag) Match {
	var known tag.Set
	var unknownKeys []string
	for _, t := range tags {
		if t.Unknown {
			unknownKeys = append(unknownKeys, t.Key)
		} else {
			known = append(known, t.Tag)
		}
	}
	match := Yes
	for _, c := range s.Tags {
		found := c.Holds(known) != c.Not
		switch {
		case !found && slices.ContainsFunc(unknownKeys, func(key string) bool { return mayBe(key, c) }):
			match = Maybe
		case found == c.Not:
			return No
		}
	}
	return match
}

// mayBe reports whether a tag with this key, which may be a placeholder in brackets, can be one that c looks for.
func mayBe(key string, c tag.Constraint) bool {
	return strings.HasPrefix(key, "(") || key == c.Tag.Key || c.Choices.HasKey(key)
}

// IsAskedBy reports whether lists of constraints, together, name each of Asks.
func (s *Selector) IsAskedBy(lists ...tag.Constraints) bool {
	for _, ask := range s.Asks {
		names := func(c tag.Constraint) bool {
			return !c.Soft && c.Not == ask.Not && c.Form != tag.Apart && (c.Tag == ask.Tag || c.Choices.Has(ask.Tag))
		}
		if !slices.ContainsFunc(lists, func(list tag.Constraints) bool { return slices.ContainsFunc(list, names) }) {
			return false
		}
	}
	return true
}

// MatchMachine judges a running machine. Its project is nil if it has none.
func (s *Selector) MatchMachine(m *inventory.Machine, project *inventory.Project) Match {
	if _, met := s.Tags.Penalty(m.Tags); !met || !s.HasProject(m.Project) || !s.HasResource(m.Resource) || !s.HasTemplate(m.Template) {
		return No
	}
	var imposed inventory.Project
	if project != nil {
		imposed.Constraints = project.Constraints
	}
	asked := s.IsAskedBy(m.Constraints, m.StorageConstraints, imposed.Constraints.Compute, imposed.Constraints.Storage)
	switch {
	case !asked && !m.ConstraintsUnknown, len(s.Inputs) > 0 && m.Template == "":
		return No
	case !asked, len(s.Inputs) > 0: // no machine records its request's inputs
		return Maybe
	}
	return Yes
}
