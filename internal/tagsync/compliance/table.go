package compliance

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// Header names the columns of Rows. A key's is the key, after "tag:" if another column has its name.
func (r *Report) Header() []string {
	header := []string{"account", "type", "name", "id", "project", "status", "missing", "invalid", "exempt"}
	for _, key := range r.Keys {
		if slices.Contains(header, key) {
			key = "tag:" + key
		}
		header = append(header, key)
	}
	return header
}

// Rows yields one for each resource, and one for each gap, so that no copy of the report hides it.
func (r *Report) Rows() iter.Seq[[]string] {
	const separator = "; "
	return func(yield func([]string) bool) {
		for _, gap := range r.Incomplete() {
			row := make([]string, len(r.Header()))
			copy(row, []string{gap.Account, gap.What, "", "", "", "not covered"})
			if !yield(row) {
				return
			}
		}
		for i := range r.Resources {
			res := &r.Resources[i]
			row := []string{
				res.Account, res.Type, res.Name, res.ID, res.Project, string(res.Status()),
				strings.Join(res.Missing, separator), strings.Join(res.Invalid.Strings(), separator), strings.Join(res.Exempt, separator),
			}
			for _, key := range r.Keys {
				cell := strings.Join(res.Tags.Values(key), separator)
				if cell == "" && res.Tags.HasKey(key) {
					cell = "(no value)"
				}
				row = append(row, cell)
			}
			if !yield(row) {
				return
			}
		}
	}
}

// Faulty returns up to limit of the resources that are not compliant and not exempt.
func (r *Report) Faulty(limit int) (faulty []*Resource) {
	for i := 0; i < len(r.Resources) && len(faulty) < limit; i++ {
		if r.Resources[i].Status() == NonCompliant {
			faulty = append(faulty, &r.Resources[i])
		}
	}
	return faulty
}

// Breakdown is the totals by one kind of group.
type Breakdown struct {
	By     string
	Groups []Group
}

// Breakdowns returns the totals in the order to show them in.
func (t Totals) Breakdowns() []Breakdown {
	return []Breakdown{{"key", t.ByKey}, {"project", t.ByProject}, {"account", t.ByAccount}, {"type", t.ByType}}
}

// Label is the group's name for people.
func (g Group) Label() string { return cmp.Or(g.Name, "(none)") }
