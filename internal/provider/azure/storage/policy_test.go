package storage

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/provider/azure/azuretest"
	"github.com/tagplane/tagplane/internal/provider/azure/blob"
)

func policyOf(t *testing.T) (fake *azuretest.ARM, id string, store blob.PolicyStore) {
	t.Helper()
	fake = azuretest.NewARM(t)
	id = fake.Add(azuretest.Resource{Type: azuretest.StorageAccount, Group: "vault", Name: "backups"})
	account := fake.Account("az")
	account.StorageAccount = "backups"
	store, err := Opener{azuretest.Env()}.Policy(account, "")
	must(t, err)
	return fake, id, store
}

func TestOtherRulesKeepFieldsThatWeDoNotKnow(t *testing.T) {
	const theirs = `{"name":"cool","type":"Lifecycle","definition":{"actions":{"baseBlob":{"tierToIce":{"days":12345678901234567890.50}}}}}`
	fake, id, store := policyOf(t)
	fake.SetPolicy(id, `{"rules": [`+theirs+`], "schedule": "hourly"}`)
	for _, want := range []blob.RuleStatus{blob.RuleAdded, blob.RulePresent} {
		got, err := blob.EnsureRule(t.Context(), store)
		must(t, err)
		policy := fake.Policy(id)
		if got.Status != want || !strings.Contains(policy, theirs) || !strings.Contains(policy, `"schedule":"hourly"`) ||
			strings.Count(policy, blob.RuleName) != 1 {
			t.Errorf("got %+v, want %s; the policy is %s", got, want, policy)
		}
	}
}

func TestAPolicyThatCannotBeReadIsNotReplaced(t *testing.T) {
	for name, answer := range map[string]func(http.ResponseWriter){
		"denied":        func(w http.ResponseWriter) { azuretest.Refuse(w, http.StatusForbidden, "AuthorizationFailed") },
		"a proxy's 404": func(w http.ResponseWriter) { w.WriteHeader(http.StatusNotFound) },
		"empty":         func(http.ResponseWriter) {},
	} {
		fake, id, store := policyOf(t)
		fake.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
			reading := r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/default")
			if reading {
				answer(w)
			}
			return reading
		}
		if _, err := blob.EnsureRule(t.Context(), store); err == nil || fake.Policy(id) != "" {
			t.Errorf("%s: got %v, and the policy %s", name, err, fake.Policy(id))
		}
	}
}

func TestADroppedPolicyIsAFailure(t *testing.T) {
	fake, _, store := policyOf(t)
	fake.Intercept = func(_ http.ResponseWriter, r *http.Request) bool { return r.Method == http.MethodPut }
	if _, err := blob.EnsureRule(t.Context(), store); err == nil || !strings.Contains(err.Error(), "without the rule") {
		t.Errorf("got %v", err)
	}
}
