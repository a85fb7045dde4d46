package blob

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// RuleName names the lifecycle rule that deletes marked blobs.
const RuleName = "delete-backupentry"

const (
	maxRules = 100

	rule = `{
		"name": "` + RuleName + `",
		"enabled": true,
		"type": "Lifecycle",
		"definition": {
			"filters": {
				"blobTypes": ["blockBlob"],
				"blobIndexMatch": [{"name": "` + MarkKey + `", "op": "==", "value": "` + MarkValue + `"}]
			},
			"actions": {"baseBlob": {"delete": {"daysAfterCreationGreaterThan": 0}}}
		}
	}`
)

// The reasons why the rule cannot be added.
var (
	ErrNoStorageAccount = errors.New("no such storage account")
	ErrNameTaken        = errors.New(`a different rule is already called "` + RuleName + `"; rename or remove it`)
	ErrPolicyFull       = errors.New("the policy already has the 100 rules that Azure allows")
)

// Policy is a lifecycle policy, field by field. It stays raw JSON because Azure
// replaces a policy whole, and a typed copy would drop the fields it lacks.
type Policy map[string]json.RawMessage

// PolicyStore holds a storage account's lifecycle policy.
type PolicyStore interface {
	// Policy returns nil if the account has none.
	Policy(ctx context.Context) (Policy, error)
	ReplacePolicy(ctx context.Context, policy Policy) error
}

// RuleStatus says how a policy stands with the rule.
type RuleStatus string

// The statuses.
const (
	RuleMissing RuleStatus = "missing"
	RulePresent RuleStatus = "present"
	RuleAdded   RuleStatus = "added"
)

// Lifecycle is a summary of a policy.
type Lifecycle struct {
	Status     RuleStatus `json:"status"`
	OtherRules []string   `json:"otherRules"`
}

// CheckRule reports what EnsureRule would find, and changes nothing.
func CheckRule(ctx context.Context, store PolicyStore) (Lifecycle, error) {
	_, lifecycle, err := read(ctx, store)
	return lifecycle, err
}

// EnsureRule adds the rule unless it is there, and keeps all else in the policy.
func EnsureRule(ctx context.Context, store PolicyStore) (Lifecycle, error) {
	wanted, before, err := read(ctx, store)
	if err != nil || before.Status == RulePresent {
		return before, err
	}
	if err := store.ReplacePolicy(ctx, wanted); err != nil {
		return before, err
	}
	after, err := CheckRule(ctx, store)
	if err != nil {
		return before, fmt.Errorf("reading the policy back: %w", err)
	}
	if after.Status != RulePresent {
		return after, errors.New("the policy was accepted, but reads back without the rule; run the command again")
	}
	after.Status = RuleAdded
	return after, nil
}

func read(ctx context.Context, store PolicyStore) (wanted Policy, found Lifecycle, err error) {
	policy, err := store.Policy(ctx)
	if err != nil {
		return nil, Lifecycle{}, err
	}
	return withRule(policy)
}

// withRule returns the policy with the rule in it, and how it stood before.
func withRule(policy Policy) (Policy, Lifecycle, error) {
	var rules []json.RawMessage
	if text, ok := policy["rules"]; ok {
		if err := json.Unmarshal(text, &rules); err != nil {
			return nil, Lifecycle{}, fmt.Errorf("the policy's rules are not a list: %w", err)
		}
	}
	found, err := summarise(rules)
	if err != nil || found.Status == RulePresent {
		return policy, found, err
	}
	if len(rules) >= maxRules {
		return nil, found, ErrPolicyFull
	}
	wanted := Policy{}
	maps.Copy(wanted, policy)
	wanted["rules"], err = json.Marshal(append(rules, json.RawMessage(rule)))
	return wanted, found, err
}

func summarise(rules []json.RawMessage) (Lifecycle, error) {
	found := Lifecycle{Status: RuleMissing, OtherRules: []string{}}
	for i, text := range rules {
		var named struct{ Name string }
		switch err := json.Unmarshal(text, &named); {
		case err != nil:
			return found, fmt.Errorf("rule %d of the policy cannot be read: %w", i+1, err)
		case named.Name != RuleName:
			found.OtherRules = append(found.OtherRules, named.Name)
		case isOurRule(text):
			found.Status = RulePresent
		default:
			return found, ErrNameTaken
		}
	}
	slices.Sort(found.OtherRules)
	return found, nil
}

// isOurRule compares by meaning: Azure writes 0 as 0.0, other tools spell out
// empty filters, Gardener matches the empty prefix, and a rule is enabled unless
// it says otherwise.
func isOurRule(text json.RawMessage) bool {
	var ours, theirs map[string]any
	if json.Unmarshal([]byte(rule), &ours) != nil || json.Unmarshal(text, &theirs) != nil {
		return false
	}
	dropEmpty(theirs)
	if _, ok := theirs["enabled"]; !ok {
		theirs["enabled"] = true
	}
	return reflect.DeepEqual(ours, theirs)
}

func dropEmpty(object map[string]any) {
	for key, value := range object {
		if inner, ok := value.(map[string]any); ok {
			dropEmpty(inner)
		}
		if list, ok := value.([]any); value == nil || ok && (len(list) == 0 || key == "prefixMatch" && slices.Contains(list, "")) {
			delete(object, key)
		}
	}
}
