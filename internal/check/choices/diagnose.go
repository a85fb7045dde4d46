package choices

import (
	"slices"

	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// Diagnosis is one reason that some cases fail, and the inputs that bring it about.
type Diagnosis struct {
	Failure
	Pattern
}

// Diagnose sorts the cases in which a resource fails by their causes. It calls
// explain about once for each cause, not for each case.
func (p *Plan) Diagnose(failing, judged *Set, explain func(i int) Failure) (diagnoses []Diagnosis) {
	passing := judged.Without(failing)
	for left := failing.Without(&Set{}); left.Len() > 0; {
		for _, pattern := range p.Cover(left, passing) {
			failure := explain(pattern.Case)
			// Every value of an input can fail, each for a tag of its own.
			var alike, unlike Set
			for i := range p.Cases {
				switch {
				case pattern.cases.Bit(i) == 0:
				case i == pattern.Case || failure.recursIn(&p.Cases[i]):
					alike.Add(i)
				default:
					unlike.Add(i)
				}
			}
			narrowed := []Pattern{pattern}
			if unlike.Len() > 0 || left.Len() < failing.Len() {
				narrowed = p.Cover(&alike, p.innocent(failing, judged, &failure).Without(&alike))
			}
			for _, n := range narrowed {
				diagnoses = append(diagnoses, Diagnosis{failure, n})
			}
			left = left.Without(&alike)
		}
	}
	return diagnoses
}

// innocent returns the cases that do not fail, or do for another cause.
func (p *Plan) innocent(failing, judged *Set, failure *Failure) *Set {
	var innocent Set
	for i := range p.Cases {
		if judged.Has(i) && (!failing.Has(i) || !failure.recursIn(&p.Cases[i])) {
			innocent.Add(i)
		}
	}
	return &innocent
}

// blame is one thing that a resource asks for, and that a failure is put down to.
type blame struct {
	resource      string
	flavor, image string
	constraint    *tag.Constraint
}

func (b blame) fits(r placement.Resource) bool {
	switch {
	case r.ID.Name != b.resource:
		return false
	case b.constraint != nil:
		return slices.ContainsFunc(r.Constraints, b.constraint.Same) || slices.ContainsFunc(r.BootDisk, b.constraint.Same)
	}
	return (b.flavor == "" || r.Flavor == b.flavor) && (b.image == "" || r.Image == b.image)
}

// ForgetBlame makes Diagnose take all cases that fail alike to have this cause.
func (f *Failure) ForgetBlame() { f.blamed = nil }

// recursIn reports whether a case asks for all that the failure is put down to.
func (f *Failure) recursIn(c *Case) bool {
	return !slices.ContainsFunc(f.blamed, func(b blame) bool { return !slices.ContainsFunc(c.Resources, b.fits) })
}
