package reconcile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/tag"
)

// Plan is what an apply would do. Its lists are sorted by account, type and name.
type Plan struct {
	Owner string `json:"owner"`
	// Undoes is the run that the plan reverses, or 0.
	Undoes RunID `json:"undoes,omitempty"`
	// Steps write to the clouds.
	Steps []Step `json:"steps"`
	// Upkeep writes only to the ledger: it forgets what is no longer the
	// owner's, and settles writes whose outcome was not seen.
	Upkeep []Step `json:"upkeep,omitempty"`
	// Conflicts are changes that are wanted but not allowed.
	Conflicts []Finding `json:"conflicts"`
	// Skipped are resources that the goal leaves alone on purpose.
	Skipped []Finding `json:"skipped"`
	// Failures are accounts and resources that could not be read.
	Failures []Finding `json:"failures"`
	// Unchanged counts the resources that are already as wanted.
	Unchanged int `json:"unchanged"`
	// Selected counts the resources that each rule selects.
	Selected map[string]int `json:"selected,omitempty"`
	Warnings []string       `json:"warnings,omitempty"`
	// Doubts are those of the Warnings that say that something may have been missed.
	Doubts []string `json:"-"`
	// Notes say what a cloud does in its own way, and call for no action.
	Notes []string `json:"-"`
	// Clouds are what the accounts led to.
	Clouds []PlannedCloud `json:"clouds,omitempty"`
}

// PlannedCloud is the cloud that a plan was made in. It is applied in no other.
type PlannedCloud struct {
	Site
	Found provider.Identity `json:"found"`
	// Recorded is the owner's binding there, and Bind says that Found is to replace it.
	Recorded provider.Identity `json:"recorded,omitzero"`
	Bind     bool              `json:"bind,omitempty"`
}

func newPlan(owner string) *Plan {
	return &Plan{
		Owner: owner, Steps: []Step{}, Conflicts: []Finding{}, Skipped: []Finding{}, Failures: []Finding{},
		Selected: map[string]int{},
	}
}

// InSync reports whether everything was read, and is as wanted.
func (p *Plan) InSync() bool { return len(p.Steps)+len(p.Conflicts)+len(p.Failures) == 0 }

// Count returns the number of changes with any of the actions.
func (p *Plan) Count(actions ...Action) (n int) {
	for _, step := range p.Steps {
		for _, change := range step.Changes {
			if slices.Contains(actions, change.Action) {
				n++
			}
		}
	}
	return n
}

// Removals counts the changes that take something away: every one but adding
// a key and updating the owner's own value.
func (p *Plan) Removals() int { return p.Count(Overwrite, Restore, Remove) }

func (p *Plan) add(step Step) {
	if len(step.Changes) > 0 {
		p.Steps = append(p.Steps, step)
	} else {
		p.Upkeep = append(p.Upkeep, step)
	}
}

func (p *Plan) warnf(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

func (p *Plan) doubtf(format string, args ...any) {
	p.warnf(format, args...)
	p.Doubts = append(p.Doubts, fmt.Sprintf(format, args...))
}

func (p *Plan) sort() {
	p.Warnings = slices.Compact(slices.Sorted(slices.Values(p.Warnings)))
	p.Notes = slices.Compact(slices.Sorted(slices.Values(p.Notes)))
	for _, steps := range [][]Step{p.Steps, p.Upkeep} {
		slices.SortFunc(steps, func(a, b Step) int { return a.compare(b.Ref) })
	}
	for _, findings := range [][]Finding{p.Conflicts, p.Skipped, p.Failures} {
		slices.SortStableFunc(findings, func(a, b Finding) int { return a.compare(b.Ref) })
	}
}

// Ref names a resource, or with no ID a whole account.
type Ref struct {
	Site
	ID          string        `json:"id,omitempty"`
	Name        string        `json:"name,omitempty"`
	Type        provider.Type `json:"type,omitempty"`
	Incarnation string        `json:"incarnation,omitempty"`
}

func refTo(site Site, r provider.Resource) Ref {
	return Ref{site, r.ID, r.Name, r.Type, r.Incarnation}
}

func (r Ref) compare(s Ref) int {
	return cmp.Or(
		cmp.Compare(r.Account, s.Account), cmp.Compare(r.Type, s.Type), cmp.Compare(r.Name, s.Name), cmp.Compare(r.ID, s.ID),
	)
}

// String returns the type, name and account, as in "vm web-1 in prod".
func (r Ref) String() string {
	if r.ID == "" {
		return "account " + r.Account
	}
	return string(r.Type) + " " + cmp.Or(r.Name, r.ID) + " in " + r.Account
}

// Finding is something to say about a resource, or about one of its keys.
type Finding struct {
	Ref
	Key    string `json:"key,omitempty"`
	Rule   string `json:"rule,omitempty"`
	Reason string `json:"reason"`
}

// Step is all that happens to one resource.
type Step struct {
	Ref
	Changes []Change `json:"changes,omitempty"`
	// Given is what the decision rests on, beside the changed keys themselves.
	Given []Fact `json:"given,omitempty"`
	// Forget names the keys that someone else has changed since the owner wrote them.
	Forget []string `json:"forget,omitempty"`
	// Adopt has the keys that become the owner's without a write.
	Adopt []Fact `json:"adopt,omitempty"`
	// Leave names the keys that stay as they are when the owner no longer wants them.
	Leave []string `json:"leave,omitempty"`
	// Gone says that the resource is confirmed to be gone, so its claims may go too.
	Gone bool `json:"gone,omitempty"`
}

// Fact is a key and the values that it had, which may be none.
type Fact struct {
	Key    string   `json:"key"`
	Values []string `json:"values,omitempty"`
}

// Action is the kind of a change.
type Action string

// The actions.
const (
	Add       Action = "add"       // the key was not there
	Update    Action = "update"    // the owner wrote the old value
	Overwrite Action = "overwrite" // someone else did
	Restore   Action = "restore"   // an earlier value comes back
	Remove    Action = "remove"
)

// Change is what happens to one key.
type Change struct {
	Action Action   `json:"action"`
	Key    string   `json:"key"`
	From   []string `json:"from,omitempty"`
	To     []string `json:"to,omitempty"`
	Rule   string   `json:"rule,omitempty"`
	// MovesTo are the keys that take the place of a removed one.
	MovesTo []string `json:"movesTo,omitempty"`
	// Propagated records that a scale set copied the key to its new machines.
	Propagated bool `json:"propagated,omitempty"`
	// OldClaim and NewClaim are the ledger's entry for the key, before and after.
	OldClaim *Claim `json:"oldClaim,omitempty"`
	NewClaim *Claim `json:"newClaim,omitempty"`
}

// forProvider turns changes into the tags to take off a resource and to put on.
func (k keys) forProvider(changes []Change, tags tag.Set) provider.Change {
	var write provider.Change
	for _, change := range changes {
		if change.Propagated {
			write.Propagated = slices.Concat(write.Propagated, []string{change.Key}, change.MovesTo)
		}
		for _, t := range tags {
			if k.same(t.Key, change.Key) && !slices.Contains(change.To, k.dialect.FoldValue(t)) {
				write.Remove = append(write.Remove, t)
			}
		}
		key := k.spelling(tags, change.Key)
		had := k.values(tags, change.Key)
		for _, value := range change.To {
			if slices.Contains(had, value) {
				continue
			}
			if value == k.dialect.FoldValue(tag.Tag{Key: key, Value: key}) {
				value = key // a key alone keeps its spelling
			}
			write.Add = append(write.Add, tag.Tag{Key: key, Value: value})
		}
	}
	return write
}
