package reconcile

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
)

// Ledger remembers who wrote which key, and what each run did. It is safe for
// concurrent use.
type Ledger interface {
	// Sites returns where an owner has claims or unsettled records.
	Sites(ctx context.Context, owner string) ([]Site, error)
	// Holdings returns what is known of a site's resources, by ID.
	Holdings(ctx context.Context, site Site) (map[string]Holding, error)
	// Holding returns what is known of one resource, which may be nothing.
	Holding(ctx context.Context, site Site, id string) (Holding, error)
	// Bindings returns those of every owner and site.
	Bindings(ctx context.Context) ([]Binding, error)

	// Lock waits for the right to write, which one process has at a time and
	// loses when it dies. It marks the runs that were left running as interrupted.
	Lock(ctx context.Context) (unlock func(), err error)
	// Bind stores a binding, in place of its owner's earlier one at the site.
	Bind(ctx context.Context, binding Binding) error
	// Begin stores a running run, and numbers it.
	Begin(ctx context.Context, run Run) (RunID, error)
	// Save durably stores a record, in place of its run's earlier one for the
	// resource, together with all of the resource's claims. It returns
	// ErrSuperseded unless the writer is still running.
	Save(ctx context.Context, writer RunID, record Record, claims Claims) error
	// End stores the state that a run ends in.
	End(ctx context.Context, id RunID, state State, at time.Time) error

	// Runs returns up to limit runs, newest first, from those before a run or,
	// for 0, from all.
	Runs(ctx context.Context, before RunID, limit int) ([]Run, error)
	// Run returns one run, or ErrNoRun.
	Run(ctx context.Context, id RunID) (Run, error)
	// Records returns a run's records, sorted by account and resource ID.
	Records(ctx context.Context, id RunID) ([]Record, error)
}

// The ledger's own errors.
var (
	ErrNoRun      = errors.New("the ledger has no such run")
	ErrSuperseded = errors.New("this run lost its lock on the ledger, and another has begun")
)

// Site is an account together with where it leads, so that two inventories
// that use one name for different clouds never share claims.
type Site struct {
	Account string `json:"account"`
	Address string `json:"address,omitempty"`
}

// SiteOf returns an account's site. The ledger stores it, so it must not change.
func SiteOf(account inventory.Account) Site {
	address := cmp.Or(account.Subscription, account.Project)
	if endpoint, err := provider.Endpoint(account, ""); address == "" && err == nil {
		address = endpoint.Hostname()
	}
	return Site{account.Name, strings.ToLower(address)}
}

// Binding says in which cloud an owner's claims at a site were made. A site alone
// cannot: a profile, a token or a kubeconfig's context may lead elsewhere tomorrow.
type Binding struct {
	Owner string
	Site
	Cloud provider.Identity
}

// Claim records that an owner wrote a key.
type Claim struct {
	Key   string `json:"key"`
	Owner string `json:"owner"`
	// Values are what the owner left there, and Before what was there first.
	Values []string `json:"values,omitempty"`
	Before []string `json:"before,omitempty"`
	// Removed says that a rule removed Before, which therefore never comes back,
	// whatever the owner has written since. It is kept for select to see.
	Removed bool `json:"removed,omitempty"`
}

// vacant reports that the owner wants nothing of the key, and so stops no other owner.
func (c *Claim) vacant() bool { return c.Removed && len(c.Values) == 0 }

// idle reports that taking the claim back would change nothing.
func (c *Claim) idle() bool { return !c.Removed && slices.Equal(c.Values, c.Before) }

func (c *Claim) equal(d *Claim) bool {
	if c == nil || d == nil {
		return c == d
	}
	return c.Owner == d.Owner && c.Removed == d.Removed && slices.Equal(c.Values, d.Values) && slices.Equal(c.Before, d.Before)
}

// Claims are the claims on one resource.
type Claims struct {
	// Resource is the resource as it was last seen.
	Resource Ref
	List     []Claim
}

// Holding is what the ledger knows of one resource.
type Holding struct {
	Claims
	// Unsettled is a write that was intended, and whose outcome nobody has seen.
	Unsettled *Record
}

func (h Holding) involves(owner string) bool {
	return h.Unsettled != nil && h.Unsettled.Owner == owner ||
		slices.ContainsFunc(h.List, func(c Claim) bool { return c.Owner == owner })
}

// RunID numbers a ledger's runs from 1.
type RunID int64

// State is how far a run came.
type State string

// The states of a run.
const (
	Running     State = "running"
	Finished    State = "finished"
	Interrupted State = "interrupted"
)

// Run is one apply.
type Run struct {
	ID     RunID  `json:"id"`
	Owner  string `json:"owner"`
	Undoes RunID  `json:"undoes,omitempty"`
	// Actor is who or what started it.
	Actor   string    `json:"actor,omitempty"`
	State   State     `json:"state"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	// Outcomes counts its records.
	Outcomes map[Outcome]int `json:"outcomes"`

	// Plan is the id of the server's plan that it carries out, if any.
	Plan string `json:"plan,omitempty"`
	// Steps is the number of records that it has when it is done, or 0 if that is not known.
	Steps int  `json:"steps,omitempty"`
	Left  Left `json:"left,omitzero"`
	// UndoneBy is the latest run that set out to reverse it.
	UndoneBy RunID `json:"undoneBy,omitempty"`
}

// Outcome is what became of a step.
type Outcome string

// The outcomes.
const (
	Intended  Outcome = "intended"  // the write was about to be sent
	Applied   Outcome = "applied"   // it was written, and read back
	Unchanged Outcome = "unchanged" // there was nothing to write
	Gone      Outcome = "gone"      // the resource has vanished
	Stale     Outcome = "stale"     // it changed after planning, and was left alone
	Failed    Outcome = "failed"
)

// Record is what a run did to one resource.
type Record struct {
	Run   RunID  `json:"run"`
	Owner string `json:"owner"`
	Ref
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
	// Changes are those that took effect or, while Unsettled, that may have.
	Changes   []Change `json:"changes,omitempty"`
	Unsettled bool     `json:"unsettled,omitempty"`
}
