package livetags

import (
	"context"
	"slices"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/tagsync/compliance"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/inventory"
)

// ReportRequest says which resources to hold against the taxonomy. Its zero value is all live ones.
type ReportRequest struct {
	Accounts []string        `json:"accounts,omitempty"`
	Projects []string        `json:"projects,omitempty"`
	Types    []provider.Type `json:"types,omitempty"`
	Scope    string          `json:"scope,omitempty"`
	// FromInventory takes the inventory's machines, and asks no cloud.
	FromInventory bool `json:"fromInventory,omitempty"`
}

// Check refuses a request that names what an inventory lacks.
func (r ReportRequest) Check(inv *inventory.Inventory) error {
	if _, err := accountsFor(inv.Accounts, r.Accounts, r.Types); err != nil {
		return err
	}
	if r.FromInventory && len(inv.Machines) == 0 && !inv.LacksAny(inventory.Machines) {
		return provider.Setupf("the inventory lists no machines; import them, or leave out --from-inventory to ask the clouds")
	}
	return provider.Mark(provider.ErrSetup, choices.Options{Projects: r.Projects}.CheckProjects(inv))
}

// Report implements Service.
func (l *Local) Report(ctx context.Context, request ReportRequest, templates []*choices.File) (*compliance.Report, error) {
	if err := request.Check(l.inv); err != nil {
		return nil, err
	}
	catalog, err := tagusage.Collect(ctx, l.inv, templates, choices.Options{Now: l.Time()})
	if err != nil {
		return nil, err
	}
	return l.ReportWith(ctx, request, catalog)
}

// ReportWith is Report for a caller that has checked the request, and has the
// tags of the inventory and the templates.
func (l *Local) ReportWith(ctx context.Context, request ReportRequest, catalog tagusage.Catalog) (*compliance.Report, error) {
	accounts, err := accountsFor(l.Accounts, request.Accounts, nil)
	if err != nil {
		return nil, err
	}
	in := compliance.Input{Taxonomy: l.inv.Taxonomy, Catalog: catalog, Now: l.Time(), Progress: l.Progress}
	if len(request.Projects) > 0 {
		in.Projects = request.Projects
	}
	q := provider.Query{Types: request.Types, Scope: request.Scope}
	if request.FromInventory {
		in.Accounts = compliance.Imported(l.inv, accounts, q)
		return compliance.Build(in), nil
	}
	// A disk's project is its machine's, even if machines are not asked for.
	listed := q
	if len(q.Types) > 0 && q.Wants(provider.Disk, provider.NIC, provider.PublicIP) {
		listed.Types = append(slices.Clone(q.Types), provider.VM, provider.NIC)
	}
	listings, err := l.Engine.List(ctx, accounts, listed)
	if err != nil {
		return nil, err
	}
	for i := range listings {
		listings[i].Resources = slices.DeleteFunc(listings[i].Resources, func(s *reconcile.Subject) bool { return !q.Matches(s.Resource) })
	}
	if err := l.addResourceGroups(ctx, listings, q); err != nil {
		return nil, err
	}
	in.Accounts = compliance.Live(l.inv, listings)
	return compliance.Build(in), nil
}

// addResourceGroups adds Azure's to listings of every type, if the taxonomy requires a key on them.
func (l *Local) addResourceGroups(ctx context.Context, listings []reconcile.AccountListing, q provider.Query) error {
	required := slices.ContainsFunc(l.inv.Taxonomy, func(key inventory.TagKey) bool { return key.IsRequiredOn(string(provider.ResourceGroup)) })
	if !required || len(q.Types) > 0 {
		return nil
	}
	q.Types = []provider.Type{provider.ResourceGroup}
	for i := range listings {
		listing := &listings[i]
		if listing.Account.Type != inventory.Azure || listing.Err != nil {
			continue
		}
		groups, err := l.Engine.List(ctx, []inventory.Account{listing.Account}, q)
		if err != nil {
			return err
		}
		if groups[0].Err != nil {
			listing.Gaps = append(listing.Gaps, provider.Gap{What: string(provider.ResourceGroup), Reason: groups[0].Err.Error()})
		}
		listing.Resources = append(groups[0].Resources, listing.Resources...)
	}
	return nil
}
