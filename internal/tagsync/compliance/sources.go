package compliance

import (
	"cmp"
	"slices"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/selector"
	"github.com/tagplane/tagplane/inventory"
)

const wholeAccount = "everything"

// Live returns the accounts of some listings. One that failed is a gap.
func Live(inv *inventory.Inventory, listings []reconcile.AccountListing) []Account {
	accounts := make([]Account, len(listings))
	for i, l := range listings {
		accounts[i] = Account{
			Name: l.Account.Name, Cloud: l.Account.Type, Resources: l.Resources, Gaps: l.Gaps,
			Project: selector.NewProjects(inv, l.Account).Of,
		}
		if l.Err != nil {
			accounts[i].Gaps = []provider.Gap{{What: wholeAccount, Reason: l.Err.Error()}}
		}
	}
	return accounts
}

// Imported returns some of an inventory's accounts with its machines as their resources.
func Imported(inv *inventory.Inventory, chosen []inventory.Account, q provider.Query) (accounts []Account) {
	projects := map[*reconcile.Subject]string{}
	machines := map[string][]*reconcile.Subject{}
	for i := range inv.Machines {
		m := &inv.Machines[i]
		s := reconcile.NewSubject(provider.Resource{ID: m.ID, Name: m.Name, Type: provider.VM, Region: m.Region.Name(), Tags: m.Tags})
		if q.Matches(s.Resource) {
			projects[s] = m.Project
			machines[m.Region.Account()] = append(machines[m.Region.Account()], s)
		}
	}
	for _, account := range chosen {
		next := Account{Name: account.Name, Resources: machines[account.Name], Project: func(s *reconcile.Subject) string { return projects[s] }}
		slices.SortStableFunc(next.Resources, func(a, b *reconcile.Subject) int { return cmp.Compare(a.Name, b.Name) })
		if inv.Lacks(account.Name, inventory.Machines) {
			next.Gaps = []provider.Gap{{What: string(inventory.Machines), Reason: "the import could not read them"}}
		}
		accounts = append(accounts, next)
	}
	slices.SortFunc(accounts, func(a, b Account) int { return cmp.Compare(a.Name, b.Name) })
	return accounts
}
