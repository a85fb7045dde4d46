package config

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/source"
)

// section reads one map of the file. It remembers which keys it was asked for,
// so that close can refuse the others.
type section struct {
	node     *source.Node
	name     string
	known    []string
	problems *diag.List
}

func newSection(node *source.Node, name string, problems *diag.List) *section {
	if !node.IsNull() && node.Kind != source.Map {
		problems.Errorf(node.Pos, "%s must be a map of settings, not %s", name, node.Kind)
		node = nil
	}
	return &section{node: node, name: name, problems: problems}
}

func (s *section) close() { s.node.CheckKeys(s.problems, s.name, s.known...) }

func (s *section) has(key string) bool { return !s.node.Get(key).IsNull() }

func (s *section) get(key string) *source.Node {
	s.known = append(s.known, key)
	return s.node.Get(key)
}

// errorf reports a problem with a key that is there.
func (s *section) errorf(key, format string, args ...any) {
	s.problems.Errorf(s.node.Get(key).Pos, "%s %s", key, fmt.Sprintf(format, args...))
}

// require reports a key that is missing.
func (s *section) require(key, example string) {
	if s.node != nil && !s.has(key) {
		s.problems.Errorf(s.node.Pos, "%s needs %s, such as %s", s.name, words.A(key), example)
	}
}

// refuseEmpty reports each key without a value, where leaving it at a default would widen a condition.
func (s *section) refuseEmpty() {
	if s.node == nil {
		return
	}
	for _, field := range s.node.Fields {
		if len(field.Value.Entries()) == 0 {
			s.problems.Errorf(field.Pos, "%s has no value", field.Key)
		}
	}
}

// entries returns a section for each map in a list.
func (s *section) entries(key, name string, limit int) (sections []*section) {
	for i, node := range s.get(key).Entries() {
		switch {
		case i == limit:
			s.problems.Errorf(node.Pos, "%s may have at most %d entries", key, limit)
			return sections
		case node.IsNull():
			s.problems.Errorf(node.Pos, "an entry of %s is empty", key)
		default:
			sections = append(sections, newSection(node, name, s.problems))
		}
	}
	return sections
}

// scalar returns nil unless the key has a single value.
func (s *section) scalar(key string) *source.Node {
	node := s.get(key)
	if node.IsScalar() {
		return node
	}
	if !node.IsNull() {
		s.errorf(key, "must be a single value, not %s", node.Kind)
	}
	return nil
}

func (s *section) flag(key string, into *bool) {
	if node := s.scalar(key); node != nil {
		if value, ok := node.Bool(); ok {
			*into = value
		} else {
			s.errorf(key, "must be true or false, not %q", node.Text)
		}
	}
}

func (s *section) number(key string, into *float64, least, most float64) {
	if node := s.scalar(key); node != nil {
		number := *node
		if strings.HasSuffix(key, "Percent") {
			number.Text = strings.TrimSuffix(number.Text, "%")
		}
		if value, ok := number.Float(); ok && value >= least && value <= most {
			*into = value
		} else {
			s.errorf(key, "must be a number from %v to %v, not %q", least, most, node.Text)
		}
	}
}

func whole[N int | uint64](s *section, key string, into *N, least int64) {
	if node := s.scalar(key); node != nil {
		if value, ok := node.Int(); ok && value >= least {
			*into = N(value)
		} else {
			s.errorf(key, "must be a whole number of at least %d, not %q", least, node.Text)
		}
	}
}

func (s *section) duration(key string, into *time.Duration, least time.Duration) {
	if node := s.scalar(key); node != nil {
		if value, err := time.ParseDuration(strings.TrimSpace(node.Text)); err == nil && value >= least {
			*into = value
		} else {
			s.errorf(key, "must be a time with its unit, such as 30s or 2m, and at least %s; not %q", least, node.Text)
		}
	}
}

func value[T any](s *section, key string, into *T, parse func(string) (T, error)) {
	if node := s.scalar(key); node != nil {
		if parsed, err := parse(strings.TrimSpace(node.Text)); err == nil {
			*into = parsed
		} else {
			s.problems.Errorf(node.Pos, "%v", err)
		}
	}
}

// list keeps each entry once.
func list[L ~[]T, T comparable](s *section, key string, into *L, parse func(string) (T, error)) {
	node := s.get(key)
	if node.IsNull() {
		return
	}
	*into = nil
	for _, entry := range node.Entries() {
		switch parsed, err := parse(strings.TrimSpace(entry.Scalar())); {
		case !entry.IsScalar():
			s.problems.Errorf(entry.Pos, "an entry of %s must be text, not %s", key, entry.Kind)
		case err != nil:
			s.problems.Errorf(entry.Pos, "%v", err)
		case !slices.Contains(*into, parsed):
			*into = append(*into, parsed)
		}
	}
}

// nonEmptyList refuses a list with which a check could never fail.
func nonEmptyList[L ~[]string](s *section, key string, into *L, parse func(string) (string, error)) {
	list(s, key, into, parse)
	if s.has(key) && len(s.node.Get(key).Entries()) == 0 {
		s.errorf(key, "is empty; to check nothing, set enabled to false")
	}
}

func absolutePath(text string) (string, error) {
	if !path.IsAbs(text) {
		return "", fmt.Errorf("%q must be a path on the host, beginning with /", text)
	}
	return path.Clean(text), nil
}

func pattern(text string) (string, error) {
	if _, err := path.Match(text, ""); err != nil {
		return "", fmt.Errorf("%q is not a valid pattern", text)
	}
	return absolutePath(text)
}

// searchPath is a pattern that host.Glob can expand.
func searchPath(text string) (string, error) {
	if strings.ContainsAny(path.Dir(path.Clean(text)), "*?[") {
		return "", fmt.Errorf("%q may have wildcards only in its last part", text)
	}
	return pattern(text)
}
