package aria_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/aria"
	"github.com/tagplane/tagplane/internal/provider/aria/ariatest"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/inventory"
)

var everything = aria.Options{Templates: true, Hooks: true}

type pauses struct {
	sync.Mutex
	all []time.Duration
}

func (p *pauses) sleep(_ context.Context, d time.Duration) error {
	p.Lock()
	defer p.Unlock()
	p.all = append(p.all, d)
	return nil
}

func configFor(t *testing.T, server *ariatest.Server) aria.Config {
	t.Helper()
	address, err := provider.Address("url", server.URL+"/iaas/api/")
	providertest.Must(t, err)
	trust, err := provider.TLSConfig("caFile", server.CAFile)
	providertest.Must(t, err)
	return aria.Config{URL: address, TLS: trust, Credentials: aria.Credentials{RefreshToken: ariatest.RefreshToken}}
}

func importWith(t *testing.T, config aria.Config, paused *pauses) (*aria.Result, error) {
	t.Helper()
	client := aria.NewClient(config, provider.Env{Sleep: paused.sleep})
	defer client.Close()
	return aria.Import(t.Context(), client, everything)
}

func mustImport(t *testing.T, server *ariatest.Server) *aria.Result {
	t.Helper()
	result, err := importWith(t, configFor(t, server), new(pauses))
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// written is all that an import puts out.
func written(t *testing.T, result *aria.Result) string {
	t.Helper()
	text, err := result.Inventory.YAML()
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(string(text), result.Templates, result.Scripts, toJSON(result.Hooks), result.Warnings)
}

func TestEveryKindOfServerGivesTheSameImport(t *testing.T) {
	want := written(t, mustImport(t, ariatest.Start(t, ariatest.Habits{})))
	if strings.Contains(want, "PRIVATE") {
		t.Errorf("a credential or a user reached the output:\n%s", want)
	}
	for _, habits := range []ariatest.Habits{
		{PageSize: 1, NoTotals: true},
		{Reversed: true},
		{OnlyPageNumbers: true},
		{OnlyPageNumbers: true, NoTotals: true},
		{TokenUses: 25},
		{PageSize: 50, IgnoresPaging: true},
		{PageSize: 50, IgnoresPaging: true, NoTotals: true},
	} {
		server := ariatest.Start(t, habits)
		if diff := cmp.Diff(want, written(t, mustImport(t, server))); diff != "" {
			t.Errorf("%+v:\n%s", habits, diff)
		}
		if renewed := server.Logins() > 1; renewed != (habits.TokenUses > 0) {
			t.Errorf("%+v: %d logins", habits, server.Logins())
		}
	}
}

func TestEveryLoginGivesTheSameImport(t *testing.T) {
	want := written(t, mustImport(t, ariatest.Start(t, ariatest.Habits{})))
	tenant := aria.Credentials{Org: ariatest.Org, RefreshToken: ariatest.RefreshToken}
	for name, test := range map[string]struct {
		habits      ariatest.Habits
		credentials aria.Credentials
	}{
		"VCF 9":             {ariatest.Habits{VCF9: true, TokenUses: 25}, tenant},
		"a service account": {ariatest.Habits{VCF9: true, TokenUses: 25, ReplacesTokens: true}, tenant},
		"a password":        {ariatest.Habits{TokenUses: 25}, aria.Credentials{Username: ariatest.Username, Password: ariatest.Password}},
		"a bearer token":    {},
	} {
		server := ariatest.Start(t, test.habits)
		config := configFor(t, server)
		if config.Credentials = test.credentials; config.Credentials == (aria.Credentials{}) {
			config.Bearer = server.Bearer()
		}
		client := aria.NewClient(config, provider.Env{})
		result, err := aria.Import(t.Context(), client, everything)
		client.Close()
		if err != nil || written(t, result) != want || client.TokenReplaced() != test.habits.ReplacesTokens {
			t.Errorf("%s: %v, or another import", name, err)
		}
	}
}

func TestOnlyGETIsSentAndARefusedLoginIsNotRepeated(t *testing.T) {
	var others []string
	server := ariatest.Start(t, ariatest.Habits{Latency: time.Millisecond, Observe: func(r *http.Request, _ int, _ []byte) {
		if r.Method != http.MethodGet {
			others = append(others, r.Method+" "+r.URL.Path)
		}
	}})
	for _, password := range []string{ariatest.Password, "wrong"} {
		config := configFor(t, server)
		config.Credentials = aria.Credentials{Username: ariatest.Username, Password: password}
		if err := readAll(t, config); (err == nil) != (password == ariatest.Password) {
			t.Errorf("with %q: %v", password, err)
		}
	}
	if want := []string{"POST /csp/gateway/am/api/login", "POST /iaas/api/login", "POST /csp/gateway/am/api/login"}; !slices.Equal(others, want) {
		t.Errorf("sent %q", others)
	}
	if most := server.MostAtOnce(); most < 2 || most > aria.MaxAtOnce {
		t.Errorf("%d requests at once", most)
	}
}

// readAll does everything that this package can ask of a server.
func readAll(t *testing.T, config aria.Config) error {
	client := aria.NewClient(config, provider.Env{})
	defer client.Close()
	_, importErr := aria.Import(t.Context(), client, everything)
	_, allErr := aria.FailuresSince(t.Context(), client, time.Time{}, nil)
	_, oneErr := aria.FailuresOf(t.Context(), client, "00000000-0000-4000-8000-000000000005")
	return errors.Join(importErr, allErr, oneErr)
}

func TestResourcesBeyondThoseEmbeddedAreRead(t *testing.T) {
	server := ariatest.Start(t, ariatest.Habits{PageSize: 100})
	before := len(mustImport(t, server).Inventory.Machines)
	var more strings.Builder
	for i := range 130 {
		fmt.Fprintf(&more, `{"id": "m%d", "name": "app[%[1]d]", "type": "Cloud.Machine", "properties": {"__placementLink": "/resources/compute/c-gold"}},`, i)
	}
	server.Edit("/deployment/api/deployments/00000000-0000-4000-8000-000000000002/resources", "[\n", "["+more.String())
	if got := len(mustImport(t, server).Inventory.Machines); got != before+130 {
		t.Errorf("%d machines, want %d", got, before+130)
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	server := ariatest.Start(t, ariatest.Habits{})
	server.Fail("/iaas/api/zones", ariatest.Fault{Status: http.StatusTooManyRequests, RetryAfter: "7", Times: 2})
	var paused pauses
	if _, err := importWith(t, configFor(t, server), &paused); err != nil {
		t.Fatal(err)
	}
	if want := []time.Duration{7 * time.Second, 7 * time.Second}; !slices.Equal(paused.all, want) {
		t.Errorf("paused for %v, want %v", paused.all, want)
	}
}

func TestAListingThatShiftsIsReadAgain(t *testing.T) {
	const route = "/iaas/api/integrations"
	server := ariatest.Start(t, ariatest.Habits{})
	server.Set(route, `[{"id": "b"}, {"id": "c"}, {"id": "d"}, {"id": "e"}]`)
	server.AfterFirstPage(route, func() { server.Edit(route, `[`, `[{"id": "a"}, `) })
	if got := mustImport(t, server).Inventory.Integrations; len(got) != 5 {
		t.Errorf("got %v, want all five", got)
	}
}

func TestADeletionBetweenPagesLosesNothing(t *testing.T) {
	const route = "/iaas/api/integrations"
	server := ariatest.Start(t, ariatest.Habits{})
	server.Set(route, `[{"id": "a"}, {"id": "b"}, {"id": "c"}, {"id": "d"}, {"id": "e"}]`)
	server.AfterFirstPage(route, func() { server.Edit(route, `{"id": "a"}, `, "") })
	var got string
	for _, integration := range mustImport(t, server).Inventory.Integrations {
		got += integration.AriaID
	}
	if got != "bcde" {
		t.Errorf("got %s", got)
	}
}

func TestFailuresSayWhatToDo(t *testing.T) {
	fail := func(route string, status int) func(*ariatest.Server, *aria.Config) {
		return func(s *ariatest.Server, _ *aria.Config) { s.Fail(route, ariatest.Fault{Status: status}) }
	}
	for name, test := range map[string]struct {
		habits ariatest.Habits
		spoil  func(*ariatest.Server, *aria.Config)
		want   string
	}{
		"wrong token":       {spoil: func(_ *ariatest.Server, c *aria.Config) { c.RefreshToken = "PRIVATE" }, want: "refused the login"},
		"VCF 9 without org": {habits: ariatest.Habits{VCF9: true}, want: "give the organization's name with --org"},
		"org on Aria 8":     {spoil: func(_ *ariatest.Server, c *aria.Config) { c.Org = ariatest.Org }, want: "log in without one"},
		"wrong password": {spoil: func(_ *ariatest.Server, c *aria.Config) {
			c.Credentials = aria.Credentials{Username: "a", Password: "PRIVATE"}
		}, want: "--domain"},
		"stale bearer token":  {spoil: func(_ *ariatest.Server, c *aria.Config) { c.Bearer = "PRIVATE" }, want: "has expired; get a new one"},
		"versions asked for":  {spoil: fail("/blueprint/api/blueprints/b-1/versions/1.2", http.StatusForbidden), want: "versions/1.2"},
		"deployments down":    {spoil: fail("/deployment/api/deployments", http.StatusBadGateway), want: "try again later"},
		"unknown authority":   {spoil: func(_ *ariatest.Server, c *aria.Config) { c.TLS = nil }, want: "--ca-file"},
		"not Aria":            {spoil: fail("/iaas/api/login", http.StatusNotFound), want: "check the address"},
		"no permission":       {spoil: fail("/iaas/api/zones/z-lon/computes", http.StatusForbidden), want: "a role that may read it"},
		"never authorized":    {spoil: fail("/iaas/api/projects", http.StatusUnauthorized), want: "a role that may read it"},
		"templates asked for": {spoil: fail("/blueprint/api/blueprints", http.StatusForbidden), want: "/blueprint/api/blueprints"},
		"optional but down":   {spoil: fail("/policy/api/policies", http.StatusBadGateway), want: "try again later"},
		"pages cut short":     {habits: ariatest.Habits{IgnoresPaging: true}, want: "counts 5 items but lists only 2"},
	} {
		t.Run(name, func(t *testing.T) {
			server := ariatest.Start(t, test.habits)
			config := configFor(t, server)
			if test.spoil != nil {
				test.spoil(server, &config)
			}
			_, err := importWith(t, config, new(pauses))
			if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "PRIVATE") {
				t.Errorf("got %v, want %q and no secret", err, test.want)
			}
		})
	}
}

func TestKindsThatAreNotOfferedGoUnderNotImported(t *testing.T) {
	server := ariatest.Start(t, ariatest.Habits{})
	server.Fail("/cmx/api/resources/k8s-zones", ariatest.Fault{Status: http.StatusNotFound})
	server.Fail("/policy/api/policies/l-1", ariatest.Fault{Status: http.StatusForbidden})
	server.Set("/properties/api/property-groups", "<html>")
	server.Edit("/iaas/api/network-profiles", `"fabric-networks"`, `"load-balancers": {"hrefs": ["/lb-9"]}, "fabric-networks"`)
	server.Fail("/deployment/api/deployments", ariatest.Fault{Status: http.StatusForbidden})
	server.Fail("/event-broker/api/subscriptions", ariatest.Fault{Status: http.StatusForbidden})
	want := []inventory.Kind{
		inventory.Hooks, inventory.KubernetesZones, inventory.LeasePolicies, inventory.LoadBalancers, inventory.Machines, inventory.PropertyGroups,
	}
	inv := mustImport(t, server).Inventory
	if !slices.Equal(inv.NotImported, want) {
		t.Errorf("got %v, want %v", inv.NotImported, want)
	}
	if !slices.ContainsFunc(inv.CaveatsOf(inv.Project("web")), func(c inventory.Caveat) bool { return c.Effect == inventory.EffectMoves }) {
		t.Errorf("nothing says that an unread subscription may move a machine: %v", inv.Caveats)
	}
}
