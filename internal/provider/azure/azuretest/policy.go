package azuretest

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/tagplane/tagplane/internal/provider/providertest"
)

const policySuffix = "/managementpolicies/default"

type policyDocument struct {
	Properties struct {
		Policy   json.RawMessage `json:"policy"`
		Modified string          `json:"lastModifiedTime,omitempty"`
	} `json:"properties"`
}

// SetPolicy gives a storage account a lifecycle policy: {"rules": [...]}.
func (a *ARM) SetPolicy(id, policy string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.policies[id] = json.RawMessage(policy)
}

// Policy returns a storage account's lifecycle policy, or "".
func (a *ARM) Policy(id string) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return string(a.policies[id])
}

// servePolicy replaces a policy whole, with no precondition.
func (a *ARM) servePolicy(c call) *fault {
	id := c.id(policySuffix)
	if _, ok := a.find(id); !ok {
		return notFound(id)
	}
	var document policyDocument
	if c.Method == http.MethodPut {
		if failure := readJSON(c.Body, &document); failure != nil {
			return failure
		}
		if failure := checkPolicy(document.Properties.Policy); failure != nil {
			return failure
		}
		// Azure gives numbers of days back as fractions.
		a.policies[id] = json.RawMessage(strings.ReplaceAll(string(document.Properties.Policy), `Than":0}`, `Than":0.0}`))
	}
	if a.policies[id] == nil {
		return faultf(http.StatusNotFound, "ManagementPolicyNotFound", "The account has no management policy.")
	}
	document.Properties.Policy = a.policies[id]
	document.Properties.Modified = "2026-01-01T00:00:00Z"
	providertest.WriteJSON(c.w, http.StatusOK, document)
	return nil
}

func checkPolicy(text json.RawMessage) *fault {
	var policy struct{ Rules []struct{ Name, Type string } }
	if err := json.Unmarshal(text, &policy); err != nil || len(policy.Rules) == 0 || len(policy.Rules) > 100 {
		return invalid("InvalidManagementPolicyRule", "A policy has 1 to 100 rules.")
	}
	names := map[string]bool{}
	for _, rule := range policy.Rules {
		if names[rule.Name] || rule.Type != "Lifecycle" {
			return invalid("InvalidManagementPolicyRule", "The rule '%s' is repeated, or of the wrong type.", rule.Name)
		}
		names[rule.Name] = true
	}
	return nil
}
