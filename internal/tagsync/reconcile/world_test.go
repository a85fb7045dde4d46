package reconcile_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/inventory"
)

var tags = providertest.Tags

// world is one account named "cloud", with the engine in front of it.
type world struct {
	*providertest.Harness
	providertest.Memory
	t testing.TB
}

func newWorld(t testing.TB, cloud inventory.AccountType) world {
	memory := providertest.NewMemory()
	return world{providertest.NewHarness(t, providertest.Account("cloud", cloud), memory), memory, t}
}

// goal makes rules from what is inside their braces. They select all unless they say otherwise.
func (w world) goal(owner string, rules ...string) reconcile.Goal {
	w.t.Helper()
	var list []string
	for _, rule := range rules {
		if !strings.Contains(rule, "select:") {
			rule += ", select: {all: true}"
		}
		list = append(list, "{account: cloud, "+rule+"}")
	}
	return w.Rules(fmt.Sprintf("{owner: %s, rules: [%s]}", owner, strings.Join(list, ", ")))
}

func (w world) want(id string, texts ...string) {
	w.t.Helper()
	providertest.WantTags(w.t, w.Memory, id, texts...)
}

func (w world) holding(id string) reconcile.Holding {
	w.t.Helper()
	held, err := w.Ledger.Holding(context.Background(), reconcile.Site{Account: "cloud"}, id)
	must(w.t, err)
	return held
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// meddler lets a test decide what happens around each write.
type meddler struct {
	provider.Tagger
	write func(current provider.Resource, write func() error) error
}

func (m meddler) Write(ctx context.Context, current provider.Resource, change provider.Change) error {
	return m.write(current, func() error { return m.Tagger.Write(ctx, current, change) })
}
