// Package compliance holds resources against an inventory's taxonomy. [Build] is
// pure, and its [Report] is all that a front needs to show the result.
package compliance

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/tagplane/tagplane/internal/base/grade"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
)

// Report says which resources follow the taxonomy.
type Report struct {
	// At is the time by which exemptions were judged.
	At time.Time `json:"at"`
	// Keys are those of the taxonomy that have to do with resources.
	Keys []string `json:"keys"`
	// NotCovered is what could not be listed. None of it is among the Resources.
	NotCovered []Gap  `json:"notCovered"`
	Totals     Totals `json:"totals"`
	// Exemptions include those that have ended.
	Exemptions []Exemption `json:"exemptions"`
	Spellings  []Spelling  `json:"spellings"`
	Warnings   []string    `json:"warnings,omitempty"`
	// Resources are sorted by account, type and name.
	Resources []Resource `json:"resources"`
}

// Gap is a part of an account, or all of it, that could not be listed.
type Gap struct {
	Account string `json:"account"`
	provider.Gap
}

// Status is the verdict on a resource.
type Status string

// The verdicts. An exempt resource has faults, and an exemption for each.
const (
	Compliant    Status = "compliant"
	Exempt       Status = "exempt"
	NonCompliant Status = "non-compliant"
)

// Resource is one resource with its verdict.
type Resource struct {
	Account   string `json:"account"`
	Type      string `json:"type"`
	Name      string `json:"name"`
	ID        string `json:"id"`
	Project   string `json:"project,omitempty"`
	Compliant bool   `json:"compliant"`
	// Missing are the required keys that it lacks, and Invalid its tags whose
	// values are not allowed. Exempt are the keys of such faults that are excused.
	Missing []string `json:"missing"`
	Invalid tag.Set  `json:"invalid"`
	Exempt  []string `json:"exempt,omitempty"`
	// Tags are those with the taxonomy's keys, spelled as there.
	Tags tag.Set `json:"tags"`
}

// Status returns its verdict.
func (r *Resource) Status() Status {
	switch {
	case r.Compliant:
		return Compliant
	case len(r.Missing)+len(r.Invalid) == 0:
		return Exempt
	}
	return NonCompliant
}

// Count counts resources by their verdicts.
type Count struct {
	Resources    int `json:"resources"`
	Compliant    int `json:"compliant"`
	Exempt       int `json:"exempt"`
	NonCompliant int `json:"nonCompliant"`
}

func (c *Count) add(status Status) {
	switch c.Resources++; status {
	case Compliant:
		c.Compliant++
	case Exempt:
		c.Exempt++
	case NonCompliant:
		c.NonCompliant++
	}
}

// Percent is the share of the compliant among those that are not exempt. It reports false if there are none.
func (c Count) Percent() (float64, bool) {
	judged := c.Compliant + c.NonCompliant
	if judged == 0 {
		return 0, false
	}
	return 100 * float64(c.Compliant) / float64(judged), true
}

// Share words Percent. It rounds down, so that only all of them are 100%.
func (c Count) Share() string {
	judged := c.Compliant + c.NonCompliant
	if judged == 0 {
		return "-"
	}
	return strconv.FormatFloat(float64(1000*c.Compliant/judged)/10, 'f', -1, 64) + "%"
}

// Group is the count of a project, an account, a type or a key.
type Group struct {
	// Name is empty for the resources that are in no project.
	Name string `json:"name"`
	Count
}

// Totals are the counts of all resources, and by groups, the least compliant first.
type Totals struct {
	Count
	ByProject []Group `json:"byProject"`
	ByAccount []Group `json:"byAccount"`
	ByType    []Group `json:"byType"`
	// ByKey counts, for each key, the resources that have or need it.
	ByKey []Group `json:"byKey"`
}

// Exemption is one of the taxonomy's, with what it excuses.
type Exemption struct {
	Key    string `json:"key"`
	Until  string `json:"until"`
	Reason string `json:"reason,omitempty"`
	Ended  bool   `json:"ended"`
	// Resources counts those that it excuses.
	Resources int `json:"resources"`
}

// Incomplete returns the gaps that other credentials, or another try, might close.
func (r *Report) Incomplete() []Gap {
	return slices.DeleteFunc(slices.Clone(r.NotCovered), func(gap Gap) bool { return gap.Inherent })
}

// Grade is good only if there were keys and resources to check, and all could be listed.
func (r *Report) Grade() grade.Grade {
	return grade.Of(r.Totals.NonCompliant > 0, len(r.Incomplete())+len(r.Warnings) > 0 || len(r.Keys) == 0 || r.Totals.Resources == 0)
}

// Headline is the report in one line, which names what it does not cover.
func (r *Report) Headline() string {
	total := r.Totals.Count
	line := fmt.Sprintf("%s of %s compliant (%s)",
		words.Number(total.Compliant), words.Count(total.Resources-total.Exempt, "resource"), total.Share())
	switch {
	case total.Resources == 0:
		line = "No resource was found"
	case len(r.Keys) == 0:
		line = words.Count(total.Resources, "resource") + " not checked: the taxonomy has no key for resources"
	case total.Exempt > 0:
		line += ", and " + words.Number(total.Exempt) + " exempt"
	}
	var gaps []string
	for _, gap := range r.NotCovered {
		what := gap.What
		if gap.Inherent {
			what = "never-tagged resources of some types"
		}
		gaps = append(gaps, what+" in "+gap.Account)
	}
	if len(gaps) > 0 {
		const maxNamed = 4
		line += "; not covered: " + words.Some(gaps, maxNamed)
	}
	return line
}
