package azure_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure"
	"github.com/tagplane/tagplane/internal/provider/azure/azuretest"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/inventory"
)

var tags = providertest.Tags

var must = providertest.Must

func open(t testing.TB, account inventory.Account, env provider.Env) *azure.Provider {
	t.Helper()
	p, err := azure.Open(t.Context(), account, env)
	must(t, err)
	t.Cleanup(func() { p.Close() })
	return p
}

func start(t testing.TB) (*azuretest.ARM, *azure.Provider) {
	t.Helper()
	fake := azuretest.NewARM(t)
	return fake, open(t, fake.Account("az"), azuretest.Env())
}

// refuse answers the requests whose method and path contain part.
func refuse(fake *azuretest.ARM, part string, status int, code string) {
	fake.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.Contains(r.Method+" "+r.URL.Path, part) {
			return false
		}
		azuretest.Refuse(w, status, code)
		return true
	}
}

func list(t testing.TB, p *azure.Provider, q provider.Query) (all []provider.Resource, err error) {
	for page, err := range p.List(t.Context(), q) {
		if err != nil {
			return nil, err
		}
		all = append(all, page...)
	}
	return all, nil
}

func TestContract(t *testing.T) {
	providertest.Run(t, func(t *testing.T) providertest.Subject {
		fake, p := start(t)
		return providertest.Subject{Provider: p, Fake: fake, Cloud: inventory.Azure, Type: provider.VM, PageSize: fake.PageSize}
	})
}

func TestListAndReadAgree(t *testing.T) {
	fake, p := start(t)
	set := fake.Add(azuretest.Resource{Type: azuretest.ScaleSet, Name: "Pool"})
	fake.Add(azuretest.Resource{
		Type: azuretest.VM, Name: "Web-1", Tags: map[string]string{"Env": "prod"},
		Properties: azuretest.Properties{ScaleSet: azuretest.Ref{ID: strings.ToUpper(set)}},
	})
	fake.Add(azuretest.Resource{Type: azuretest.StorageAccount, Name: "logs", Location: "West US", Group: "Données(1)"})
	fake.Add(azuretest.Resource{Type: azuretest.Disk, Name: "50% #1?"})
	all, err := list(t, p, provider.Query{})
	must(t, err)
	var seen []string
	for _, listed := range all {
		read, err := p.Read(t.Context(), listed.ID)
		must(t, err)
		if diff := cmp.Diff(listed, read, cmpopts.IgnoreFields(read, "SpelledID")); diff != "" {
			t.Errorf("listed and read differ:\n%s", diff)
		}
		must(t, p.Write(t.Context(), read, provider.Change{Add: tags("seen")}))
		if !fake.Tags(listed.ID).HasKey("seen") {
			t.Errorf("%s was not tagged", listed.Name)
		}
		seen = append(seen, fmt.Sprintln(listed.Name, listed.Type, listed.Region, listed.Scope, listed.Parent == set, listed.Incarnation != ""))
	}
	want := []string{
		"logs Microsoft.Storage/storageAccounts westus données(1) false false\n",
		"Web-1 vm westeurope main-rg true true\n",
		"Pool scaleSet westeurope main-rg false false\n",
		"50% #1? disk westeurope main-rg false true\n",
	}
	if diff := cmp.Diff(want, seen); diff != "" {
		t.Error(diff)
	}
}

func TestListAsksOnlyForWhatIsWanted(t *testing.T) {
	fake, p := start(t)
	fake.Add(azuretest.Resource{Type: azuretest.VM, Name: "a"})
	fake.Add(azuretest.Resource{Type: azuretest.VM, Name: "b", Group: "other", Location: "westus"})
	fake.Add(azuretest.Resource{Type: azuretest.Disk, Name: "c"})
	fake.Add(azuretest.Resource{Type: azuretest.StorageAccount, Name: "d"})
	vm := []provider.Type{provider.VM}
	for _, c := range []struct {
		query    provider.Query
		want     string
		requests int
	}{
		{provider.Query{Types: vm}, "ab", 1},
		{provider.Query{Types: vm, Scope: "MAIN-rg"}, "a", 1},
		{provider.Query{Types: vm, Scope: "other"}, "b", 2},
		{provider.Query{Types: vm, Scope: "westus"}, "b", 2},
		{provider.Query{Types: vm, Scope: "no-such-group"}, "", 1},
		{provider.Query{Types: vm, Scope: "../x"}, "", 1},
		{provider.Query{Types: []provider.Type{"microsoft.compute/DISKS"}}, "c", 1},
		{provider.Query{Types: []provider.Type{azuretest.StorageAccount}}, "d", 2},
		{provider.Query{Types: []provider.Type{provider.Node}}, "", 0},
	} {
		before, got := fake.Requests(), ""
		all, err := list(t, p, c.query)
		must(t, err)
		for _, r := range all {
			if c.query.Matches(r) {
				got += r.Name
			}
		}
		if requests := fake.Requests() - before; got != c.want || requests != c.requests {
			t.Errorf("%+v gave %q in %d requests, want %q in %d", c.query, got, requests, c.want, c.requests)
		}
	}
}

func TestATypeThatMayNotBeReadFailsOnlyIfNamed(t *testing.T) {
	fake, p := start(t)
	fake.Create("a", nil)
	refuse(fake, azuretest.Disk, http.StatusForbidden, "AuthorizationFailed")
	if all, err := list(t, p, provider.Query{}); err != nil || len(all) != 1 {
		t.Errorf("listing everything gave %v, %v", all, err)
	}
	if _, err := list(t, p, provider.Query{Types: []provider.Type{provider.Disk}}); !errors.Is(err, provider.ErrDenied) {
		t.Errorf("listing disks gave %v, want ErrDenied", err)
	}
}

func TestWriteAtTheLimitAndInAnotherCase(t *testing.T) {
	fake, p := start(t)
	full := tags("Env:old", "drop:x")
	for i := len(full); i < 50; i++ {
		full = append(full, tags(fmt.Sprint("k", i))...)
	}
	id := fake.Create("full", full)
	current, err := p.Read(t.Context(), id)
	must(t, err)
	must(t, p.Write(t.Context(), current, provider.Change{Remove: tags("Env:old", "drop:x"), Add: tags("env:new", "added:y")}))
	if got := fake.Tags(id); len(got) != 50 || !got.Has(tags("Env:new")[0]) || !got.HasKey("added") || got.HasKey("drop") {
		t.Errorf("the tags are %v", got)
	}
	err = p.Write(t.Context(), current, provider.Change{Add: tags("extra")})
	if want := "TooManyTags: A resource can have 50 tags."; err == nil || err.Error() != want {
		t.Errorf("a 51st tag gave %v, want %s", err, want)
	}
}

func TestOnlyAzuresOwnWordMeansGone(t *testing.T) {
	for code, gone := range map[string]bool{"ResourceNotFound": true, "ResourceGroupNotFound": true, "SubscriptionNotFound": false, "": false} {
		fake, p := start(t)
		id := fake.Create("a", nil)
		refuse(fake, "GET", http.StatusNotFound, code)
		if _, err := p.Read(t.Context(), id); err == nil || errors.Is(err, provider.ErrGone) != gone {
			t.Errorf("a 404 with the code %q gave %v", code, err)
		}
	}
}

func TestAnIDOutsideTheSubscriptionIsNotSent(t *testing.T) {
	fake, p := start(t)
	id := fake.Create("a", nil)
	for _, bad := range []string{strings.Replace(id, azuretest.Subscription, azuretest.Subscription+"b", 1), id + "/../..", "", "a"} {
		_, readErr := p.Read(t.Context(), bad)
		writeErr := p.Write(t.Context(), provider.Resource{ID: bad}, provider.Change{Add: tags("a")})
		if readErr == nil || writeErr == nil || fake.Requests() > 0 {
			t.Errorf("%q gave %v and %v after %d requests", bad, readErr, writeErr, fake.Requests())
		}
	}
}

func TestTheTokenDoesNotFollowALinkElsewhere(t *testing.T) {
	fake, p := start(t)
	other := azuretest.NewARM(t)
	fake.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		fmt.Fprintf(w, `{"value": [], "nextLink": %q}`, other.URL+r.URL.RequestURI())
		return true
	}
	_, err := list(t, p, provider.Query{})
	if err == nil || !strings.Contains(err.Error(), "not following a link") || other.Requests() > 0 {
		t.Errorf("got %v, and %d requests elsewhere", err, other.Requests())
	}
}

func TestWaitsAsLongAsAzureAsks(t *testing.T) {
	fake, env := azuretest.NewARM(t), azuretest.Env()
	var pauses []time.Duration
	env.Sleep = func(_ context.Context, d time.Duration) error {
		pauses = append(pauses, d)
		return nil
	}
	id := fake.Create("a", nil)
	fake.Throttle(2)
	must(t, open(t, fake.Account("az"), env).Write(t.Context(), provider.Resource{ID: id}, provider.Change{Add: tags("a")}))
	if len(pauses) != 3 || !slices.Equal(pauses[:2], []time.Duration{7 * time.Second, 7 * time.Second}) {
		t.Errorf("paused for %v, want 7 s twice and once for the operation", pauses)
	}
}

func TestAnOperationThatFailsLateIsAnError(t *testing.T) {
	fake, p := start(t)
	id := fake.Create("a", nil)
	fake.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.Contains(r.URL.Path, "/operations/") {
			return false
		}
		fmt.Fprint(w, `{"status": "Failed", "error": {"code": "ProviderError", "message": "It broke."}}`)
		return true
	}
	err := p.Write(t.Context(), provider.Resource{ID: id}, provider.Change{Add: tags("a")})
	if err == nil || err.Error() != "ProviderError: It broke." {
		t.Errorf("got %v", err)
	}
}

func TestOpenRefusesABadAccount(t *testing.T) {
	fake := azuretest.NewARM(t)
	for want, spoil := range map[string]func(*inventory.Account){
		"subscription is needed":  func(a *inventory.Account) { a.Subscription = "" },
		"the subscription's id":   func(a *inventory.Account) { a.Subscription = "/subscriptions/x" },
		"UNSET, which tokenEnv":   func(a *inventory.Account) { a.TokenEnv = "UNSET" },
		"in the clear":            func(a *inventory.Account) { a.Endpoint = "http://gateway.invalid" },
		"passwordEnv is needed":   func(a *inventory.Account) { a.TokenEnv, a.UsernameEnv = "", azuretest.TokenEnv },
		"tenant is needed beside": func(a *inventory.Account) { a.TokenEnv, a.UsernameEnv, a.PasswordEnv = "", a.TokenEnv, a.TokenEnv },
	} {
		account := fake.Account("az")
		spoil(&account)
		if _, err := azure.Open(t.Context(), account, azuretest.Env()); !errors.Is(err, provider.ErrSetup) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want ErrSetup with %q", err, want)
		}
	}
}

func TestAWrongTokenIsNotShown(t *testing.T) {
	fake := azuretest.NewARM(t)
	p := open(t, fake.Account("az"), providertest.Env(map[string]string{azuretest.TokenEnv: "wrong-secret"}))
	if _, err := list(t, p, provider.Query{}); !errors.Is(err, provider.ErrUnauthenticated) || strings.Contains(err.Error(), "wrong-secret") {
		t.Errorf("got %v", err)
	}
}

func TestARefusedWriteLosesNoTag(t *testing.T) {
	for _, others := range []int{0, 49} {
		fake, p := start(t)
		held := []string{"Env:prod"}
		for i := range others {
			held = append(held, fmt.Sprint("k", i))
		}
		id := fake.Create("web", tags(held...))
		current, err := p.Read(t.Context(), id)
		must(t, err)
		err = p.Write(t.Context(), current, provider.Change{Remove: tags("Env:prod"), Add: tags("a/b:prod")})
		providertest.WantError(t, err, provider.ErrRefused, "a/b")
		providertest.WantTags(t, fake, id, held...)
	}
}

func TestAWriteSpellsTheIDAsAzureDoes(t *testing.T) {
	fake, p := start(t)
	id := fake.Create("Web-01", nil)
	held, _ := fake.Resource(id)
	var written []string
	fake.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPatch {
			written = append(written, r.URL.Path)
		}
		return false
	}
	current, err := p.Read(t.Context(), id)
	must(t, err)
	must(t, p.Write(t.Context(), current, provider.Change{Add: tags("a:1")}))
	current.SpelledID = id // as from a service that answers as it was asked
	must(t, p.Write(t.Context(), current, provider.Change{Add: tags("a:2")}))
	if want := held.ID + "/providers/Microsoft.Resources/tags/default"; !slices.Equal(written, []string{want, want}) {
		t.Errorf("wrote to %q, want %s", written, want)
	}
}

func TestAResourceNamesItsParentAndGroup(t *testing.T) {
	fake, p := start(t)
	fake.GroupTags = map[string]string{"cost-center": "42"}
	nic := fake.Add(azuretest.Resource{Type: azuretest.NIC, Name: "nic"})
	id := fake.Add(azuretest.Resource{
		Type: azuretest.PublicIP, Name: "ip", Properties: azuretest.Properties{Configuration: azuretest.Ref{ID: nic + "/ipConfigurations/one"}},
	})
	address, err := p.Read(t.Context(), id)
	must(t, err)
	group, err := p.Read(t.Context(), address.Containers[0])
	if address.Parent != nic || err != nil || !slices.Equal(group.Tags, tags("cost-center:42")) {
		t.Errorf("the address has the parent %q and the group %+v, %v", address.Parent, group, err)
	}
}

func TestAMisspeltTypeIsBadInput(t *testing.T) {
	_, p := start(t)
	_, err := list(t, p, provider.Query{Types: []provider.Type{"Microsoft.Storage/storageAcounts"}})
	providertest.WantError(t, err, provider.ErrSetup, "no type")
}

func TestAResourceGroupIsTaggedOnlyByItsType(t *testing.T) {
	fake, p := start(t)
	h := providertest.NewHarness(t, fake.Account("az"), p)
	h.Sync(h.Rules("{owner: a, rules: [{account: az, select: {all: true}, set: [all]}]}"))
	h.Sync(h.Rules("{owner: b, rules: [{account: az, select: {types: [Microsoft.Resources/resourceGroups]}, set: {Cost Center: 42}}]}"))
	if diff := cmp.Diff(map[string]string{"Cost Center": "42"}, fake.GroupTags); diff != "" {
		t.Error(diff)
	}
}
