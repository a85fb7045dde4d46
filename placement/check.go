package placement

import (
	"errors"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// MaxSize is the greatest amount of anything that one instance may ask for.
const MaxSize = 1_000_000_000

// maxAllConstraints bounds a request whose instances and lists are each within
// their own limit, but together would take gigabytes.
const maxAllConstraints = 1_000_000

// maxDataDisks bounds the disks of one machine, each of which is a choice.
const maxDataDisks = 256

// ErrNoProject means that a request's project is missing or unknown.
var ErrNoProject = errors.New("no project")

// sortInstances checks a request, and returns its instances by name and index.
func sortInstances(resources []Resource, imposed *inventory.ProjectConstraints) ([]*Resource, error) {
	if len(resources) > MaxInstances {
		return nil, diag.Errorf(diag.Pos{}, "the request has %d instances, over the limit of 10,000", len(resources))
	}
	sorted := make([]*Resource, len(resources))
	for i := range resources {
		sorted[i] = &resources[i]
	}
	slices.SortFunc(sorted, func(a, b *Resource) int { return a.ID.Compare(b.ID) })
	constraints := 0
	for i, r := range sorted {
		// The instances of a machine unit share their constraints.
		if !continues(sorted, i) || r.Type.Kind() != Machine {
			constraints += len(r.Constraints) + len(r.BootDisk) + len(imposed.Compute) + len(imposed.Network) + len(imposed.Storage)
			for j := range r.DataDisks {
				constraints += len(r.DataDisks[j].Constraints) + len(imposed.Storage)
			}
		}
	}
	if constraints > maxAllConstraints {
		return nil, diag.Errorf(diag.Pos{}, "the request's instances have more constraints, with the project's, than the limit of 1,000,000 in all")
	}
	var problems diag.List
	for i, r := range sorted {
		r.check(&problems)
		switch {
		case i == 0 || sorted[i-1].ID.Name != r.ID.Name:
		case sorted[i-1].ID.Index == r.ID.Index:
			problems.Errorf(diag.Pos{}, "%s is in the request twice", r.ID)
		case sorted[i-1].Type != r.Type && sorted[i-1].Type.Kind() != r.Type.Kind():
			problems.Errorf(diag.Pos{}, "the instances of %s are of two kinds, %s and %s", r.ID.Name, sorted[i-1].Type, r.Type)
		}
	}
	return sorted, problems.Err()
}

func (r *Resource) checkConstraints(constraints tag.Constraints, problems *diag.List) {
	if len(constraints) > tag.MaxConstraints {
		problems.Errorf(constraints[tag.MaxConstraints].Pos, "%s has more constraints than the limit of 1,000", r.ID.Name)
		return
	}
	for i := range constraints {
		if err := constraints[i].Validate(); err != nil {
			problems.Errorf(constraints[i].Pos, "a constraint of %s: %v", r.ID.Name, err)
		}
	}
}

func (r *Resource) checkSize(amount *int64, problems *diag.List) {
	if amount != nil && (*amount < 0 || *amount > MaxSize) {
		problems.Errorf(diag.Pos{}, "a size of %s is %d, but must be from 0 to 1,000,000,000", r.ID.Name, *amount)
	}
}

func (r *Resource) check(problems *diag.List) {
	r.checkConstraints(r.Constraints, problems)
	r.checkConstraints(r.BootDisk, problems)
	for _, amount := range [...]*int64{r.CPU, r.MemoryMB, r.GPU, &r.StorageGB} {
		r.checkSize(amount, problems)
	}
	if len(r.DataDisks) > maxDataDisks {
		problems.Errorf(diag.Pos{}, "%s has more disks than the limit of %d", r.ID.Name, maxDataDisks)
		return
	}
	for i := range r.DataDisks {
		r.checkConstraints(r.DataDisks[i].Constraints, problems)
		r.checkSize(&r.DataDisks[i].SizeGB, problems)
	}
	if !r.NetworkType.known() && r.Type.Kind().isNetwork() {
		problems.Errorf(diag.Pos{}, "the network %s cannot be of the type %q", r.ID.Name, r.NetworkType)
	}
	if r.Existing && r.Type.Kind() == SecurityGroup && len(r.Constraints) == 0 {
		problems.Errorf(diag.Pos{}, "the existing security group %s needs a constraint to find it by", r.ID.Name)
	}
}
