package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/inventory"
)

// Subscription is a hook that runs for a project.
type Subscription struct {
	inventory.Hook
	// Remote is the integration to post to, or nil for a script that runs here.
	Remote *inventory.Integration
}

// Subscriptions returns a project's hooks on the given topics, in the order
// that they run, and the problems of CheckIntegration.
func Subscriptions(inv *inventory.Inventory, project *inventory.Project, topics ...inventory.Topic) ([]Subscription, diag.List) {
	chosen, problems := chooseIntegration(inv, project)
	if problems.Err() != nil {
		return nil, problems
	}
	var hooks []Subscription
	for _, hook := range inv.Hooks {
		switch {
		case !slices.Contains(topics, hook.Topic):
		case len(hook.Projects) > 0 && !slices.Contains(hook.Projects, project.Name):
		case hook.Integration == "":
			hooks = append(hooks, Subscription{Hook: hook})
		case chosen == nil || hook.Integration != chosen.Name:
		case chosen.URL == "":
			hooks = append(hooks, Subscription{Hook: hook})
		default:
			hooks = append(hooks, Subscription{hook, chosen})
		}
	}
	order := inventory.Topic("").Choices()
	slices.SortFunc(hooks, func(a, b Subscription) int {
		return cmp.Or(
			cmp.Compare(slices.Index(order, a.Topic), slices.Index(order, b.Topic)),
			cmp.Compare(a.Priority, b.Priority),
			cmp.Compare(strings.ToLower(b.Name), strings.ToLower(a.Name)), // as in Aria, in reverse of the alphabet
			cmp.Compare(b.Name, a.Name),
		)
	})
	return hooks, problems
}
