package choices

import (
	"math/big"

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
	for left, first := failing, true; left.bits.Sign() != 0; {
		for _, pattern := range p.Cover(left, passing) {
			failure := explain(pattern.Case)
			// Every value of an input can fail, each for a tag of its own.
			guilty := p.asking(failure.blamed, &failing.bits)
			guilty.Add(pattern.Case)
			var alike Set
			alike.bits.And(&guilty.bits, pattern.cases)
			narrowed := []Pattern{pattern}
			if alike.bits.Cmp(pattern.cases) != 0 || !first {
				narrowed = p.Cover(&alike, judged.Without(guilty))
			}
			for _, n := range narrowed {
				diagnoses = append(diagnoses, Diagnosis{failure, n})
			}
			left = left.Without(&alike)
			first = false
		}
	}
	return diagnoses
}

// blame is one thing that a resource asks for, and that a failure is put down to.
// With only a resource, it is that the resource is there at all.
type blame struct{ resource, flavor, image, constraint string }

// ForgetBlame makes Diagnose take all cases that fail alike to have this cause.
func (f *Failure) ForgetBlame() { f.blamed = nil }

// asking returns those of some cases that ask for all that is blamed.
func (p *Plan) asking(blamed []blame, among *big.Int) *Set {
	if p.askers == nil && len(blamed) > 0 {
		p.indexAskers()
	}
	var cases Set
	cases.bits.Set(among)
	for _, b := range blamed {
		if p.askers[b] == nil {
			return &Set{}
		}
		cases.bits.And(&cases.bits, &p.askers[b].bits)
	}
	return &cases
}

func (p *Plan) indexAskers() {
	p.askers = map[blame]*Set{}
	for i := range p.Cases {
		for n := range p.Cases[i].Resources {
			in := &p.Cases[i].Instances[n]
			name := in.ID.Name
			Mark(p.askers, blame{resource: name}, i)
			Mark(p.askers, blame{resource: name, flavor: in.Flavor}, i)
			Mark(p.askers, blame{resource: name, image: in.Image}, i)
			for c := range in.AllConstraints() {
				Mark(p.askers, blameOn(name, c), i)
			}
		}
	}
}

func blameOn(resource string, c *tag.Constraint) blame {
	return blame{resource: resource, constraint: c.String()}
}
