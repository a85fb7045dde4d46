// Package lease works out how long a project's deployments may live.
package lease

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/inventory"
)

// Lease is the outcome of the policies that apply. A nil field sets no bound.
type Lease struct {
	MaxDays      *int64 `json:"maxDays,omitempty"`
	MaxTotalDays *int64 `json:"maxTotalDays,omitempty"`
	GraceDays    *int64 `json:"graceDays,omitempty"`
	// Policies are those that were not ignored, by name.
	Policies []string `json:"policies"`
}

// For returns a project's lease, or nil if its deployments never expire.
//
// Any hard policy makes the soft ones void. Among soft ones the project's beat
// the organization's field by field, even when they are longer, unless the
// settings ask for the tightest.
func For(inv *inventory.Inventory, project string) *Lease {
	var hard, ownSoft, sharedSoft Lease
	for _, policy := range inv.LeasePolicies {
		switch {
		case policy.Project != "" && policy.Project != project:
		case policy.Enforcement != inventory.EnforcementSoft:
			hard.tighten(policy)
		case policy.Project != "" && inv.Settings.SoftLease != inventory.SoftLeaseTightest:
			ownSoft.tighten(policy)
		default:
			sharedSoft.tighten(policy)
		}
	}
	lease := hard
	if len(hard.Policies) == 0 {
		lease = ownSoft.over(sharedSoft)
	}
	if len(lease.Policies) == 0 {
		return nil
	}
	slices.Sort(lease.Policies)
	return &lease
}

func (l *Lease) tighten(policy inventory.LeasePolicy) {
	l.MaxDays = least(l.MaxDays, policy.MaxDays)
	l.MaxTotalDays = least(l.MaxTotalDays, policy.MaxTotalDays)
	l.GraceDays = least(l.GraceDays, policy.GraceDays)
	l.Policies = append(l.Policies, policy.Name)
}

func least(a, b *int64) *int64 {
	if a == nil || b != nil && *b < *a {
		return b
	}
	return a
}

// over fills in what l leaves out from base.
func (l Lease) over(base Lease) Lease {
	return Lease{
		MaxDays:      cmp.Or(l.MaxDays, base.MaxDays),
		MaxTotalDays: cmp.Or(l.MaxTotalDays, base.MaxTotalDays),
		GraceDays:    cmp.Or(l.GraceDays, base.GraceDays),
		Policies:     slices.Concat(l.Policies, base.Policies),
	}
}

// Terms words the bounds: "30 days at a time, 90 days in all". A nil lease has none.
func (l *Lease) Terms() string {
	l = cmp.Or(l, &Lease{})
	var terms []string
	add := func(days *int64, what string) {
		if days != nil {
			terms = append(terms, words.Count(*days, "day")+" "+what)
		}
	}
	add(l.MaxDays, "at a time")
	add(l.MaxTotalDays, "in all")
	add(l.GraceDays, "of grace")
	if terms == nil {
		return "no bounds"
	}
	return strings.Join(terms, ", ")
}
