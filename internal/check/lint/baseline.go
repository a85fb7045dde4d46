package lint

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
)

const baselineVersion = 1

// Baseline is a record of findings that are known, so that only new ones count.
// It holds no line numbers and no messages, so neither editing a file nor a later
// release revives its findings.
type Baseline struct{ entries []baselineEntry }

type baselineEntry struct {
	File string `json:"file"`
	Rule RuleID `json:"rule"`
	Subject
}

// Rename gives the name that a file has in a baseline, which should not depend
// on the folder that lint is run from.
type Rename func(file string) string

func entriesOf(f Finding, rename Rename) []baselineEntry {
	entries := make([]baselineEntry, len(f.Subjects))
	for i, subject := range f.Subjects {
		entries[i] = baselineEntry{rename(f.File), f.Rule, subject}
	}
	return entries
}

// NewBaseline records findings.
func NewBaseline(findings []Finding, rename Rename) *Baseline {
	var b Baseline
	for _, f := range findings {
		b.entries = append(b.entries, entriesOf(f, rename)...)
	}
	slices.SortFunc(b.entries, func(x, y baselineEntry) int {
		return cmp.Or(cmp.Compare(x.File, y.File), cmp.Compare(x.Rule, y.Rule), cmp.Compare(x.Object, y.Object),
			cmp.Compare(x.Fact, y.Fact), cmp.Compare(x.Project, y.Project), cmp.Compare(x.When, y.When))
	})
	return &b
}

// JSON writes one entry a line, so that a baseline diffs and merges well.
func (b *Baseline) JSON() []byte {
	out := bytes.NewBufferString("{\n  \"version\": 1,\n  \"findings\": [")
	for i, e := range b.entries {
		if i > 0 {
			out.WriteByte(',')
		}
		line, _ := json.Marshal(e) // strings cannot fail
		out.WriteString("\n    ")
		out.Write(line)
	}
	out.WriteString("\n  ]\n}\n")
	return out.Bytes()
}

// ParseBaseline reads what JSON wrote. It refuses a later version.
func ParseBaseline(file source.File) (*Baseline, error) {
	root, problems := file.Document("a baseline")
	if root == nil {
		return nil, problems.Err()
	}
	switch version, ok := root.Get("version").Int(); {
	case !ok || root.Get("findings") == nil && version == baselineVersion:
		return nil, diag.Errorf(root.Pos, "this is not a baseline: it needs a version and findings; --update-baseline writes one")
	case version != baselineVersion:
		return nil, diag.Errorf(root.Get("version").Pos, "this release reads baselines of version %d, not %d", baselineVersion, version)
	}
	root.CheckKeys(&problems, "a baseline", "version", "findings")
	var b Baseline
	for _, n := range root.Get("findings").Entries() {
		b.entries = append(b.entries, readEntry(n, &problems))
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return &b, nil
}

func readEntry(n *source.Node, problems *diag.List) baselineEntry {
	n.CheckKeys(problems, "an entry of a baseline", "file", "rule", "object", "fact", "project", "when")
	text := func(key string) string {
		value := n.Get(key)
		if !value.IsNull() && !value.IsScalar() {
			problems.Errorf(value.Pos, "%s must be text, not %s", key, value.Kind)
		}
		return value.Scalar()
	}
	entry := baselineEntry{text("file"), RuleID(text("rule")), Subject{text("object"), text("fact"), text("project"), text("when")}}
	if entry.File == "" || entry.Rule == "" {
		problems.Errorf(n.Pos, "each entry of a baseline needs a file and a rule")
	}
	return entry
}

// filter returns the findings that are new in any part, and the number of
// entries that nothing matched. An entry excuses one finding, so that a second
// one like it is new.
func (b *Baseline) filter(findings []Finding, rename Rename) (fresh []Finding, stale int) {
	left := map[baselineEntry]int{}
	for _, entry := range b.entries {
		left[entry]++
	}
	stale = len(b.entries)
	for _, f := range findings {
		known := true
		for _, entry := range entriesOf(f, rename) {
			if left[entry] == 0 {
				var found bool
				if entry, found = entry.former(left); !found {
					known = false
					continue
				}
			}
			if left[entry] > 0 {
				left[entry]--
				stale--
			}
		}
		if !known {
			fresh = append(fresh, f)
		}
	}
	return fresh, stale
}

// formerRules are the warnings that the findings of some errors were stored as.
var formerRules = map[RuleID][]RuleID{
	RefusedTags:     {TagLimit, TagCollision},
	LostRequirement: {MisspeltKey, IgnoredConstraint},
	UnknownProject:  {NotChecked},
}

// former finds an entry under one of formerRules, which had no inputs.
func (e baselineEntry) former(entries map[baselineEntry]int) (baselineEntry, bool) {
	for _, rule := range formerRules[e.Rule] {
		old := baselineEntry{e.File, rule, Subject{Object: e.Object, Fact: e.Fact, Project: e.Project}}
		if _, found := entries[old]; found {
			return old, true
		}
	}
	return e, false
}

// ApplyBaseline takes the findings that a baseline knows out of the report.
func (r *Report) ApplyBaseline(b *Baseline, rename Rename) {
	fresh, stale := b.filter(r.Findings, rename)
	r.Summary.Baselined = len(r.Findings) - len(fresh)
	r.Summary.StaleBaseline = stale
	r.setFindings(fresh)
}
