package blob

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestPrefixMatches(t *testing.T) {
	for _, c := range []struct {
		prefix, name   string
		whole, partial bool
	}{
		{"shoot--a", "shoot--a", true, true},
		{"shoot--a", "shoot--a/full", true, true},
		{"shoot--a", "shoot--ab/full", false, true},
		{"shoot--a/", "shoot--a/full", true, true},
		{"shoot--a/", "shoot--a", false, false},
		{"shoot--a/v1", "shoot--a/v10/full", false, true},
		{"shoot--a", "Shoot--a/full", false, false},
		{"shoot--a", "old/shoot--a/full", false, false},
	} {
		whole, partial := Prefix{c.prefix, false}.Matches(c.name), Prefix{c.prefix, true}.Matches(c.name)
		if whole != c.whole || partial != c.partial {
			t.Errorf("%q against %q: %v, and with Partial %v", c.prefix, c.name, whole, partial)
		}
	}
}

// FuzzPrefix holds Matches to the rule as it is said: whole path segments.
func FuzzPrefix(f *testing.F) {
	f.Add("shoot--a", "shoot--ab/full")
	f.Add("a//b/", "a//b/")
	f.Fuzz(func(t *testing.T, text, name string) {
		folder, slash := strings.CutSuffix(text, "/")
		wanted, has := strings.Split(folder, "/"), strings.Split(name, "/")
		want := len(has) >= len(wanted) && slices.Equal(has[:len(wanted)], wanted) && (!slash || len(has) > len(wanted))
		if prefix := (Prefix{Text: text}); prefix.Validate() == nil && prefix.Matches(name) != want {
			t.Errorf("%q against %q: want %v", text, name, want)
		}
	})
}

func TestWithRule(t *testing.T) {
	edit := func(from, to string) string {
		if !strings.Contains(rule, from) {
			t.Fatalf("the rule lacks %s", from)
		}
		return strings.Replace(rule, from, to, 1)
	}
	others := func(n int) string { return strings.Repeat(`{"name": "other"},`, n-1) + `{"name": "last"}` }
	for name, c := range map[string]struct {
		rules string
		want  RuleStatus
		err   error
	}{
		"none":               {"", RuleMissing, nil},
		"as we write it":     {rule, RulePresent, nil},
		"as Azure writes it": {edit(": 0}", ": 0.0}"), RulePresent, nil},
		"with empty filters": {edit(`"filters": {`, `"filters": {"prefixMatch": [], "more": null,`), RulePresent, nil},
		"Gardener's own":     {edit(`"filters": {`, `"filters": {"prefixMatch": [""],`), RulePresent, nil},
		"enabled by default": {edit(`"enabled": true,`, ""), RulePresent, nil},
		"disabled":           {edit(`"enabled": true`, `"enabled": false`), "", ErrNameTaken},
		"narrower":           {edit(`"filters": {`, `"filters": {"prefixMatch": ["a/"],`), "", ErrNameTaken},
		"later":              {edit(": 0}", ": 30}"), "", ErrNameTaken},
		"room for one":       {others(99), RuleMissing, nil},
		"full":               {others(100), "", ErrPolicyFull},
		"full, with ours":    {others(99) + "," + rule, RulePresent, nil},
	} {
		_, got, err := withRule(Policy{"rules": json.RawMessage("[" + c.rules + "]")})
		if !errors.Is(err, c.err) || err == nil && got.Status != c.want {
			t.Errorf("%s: got %s, %v; want %s, %v", name, got.Status, err, c.want, c.err)
		}
	}
}

// FuzzWithRule checks that adding the rule keeps the others, and is done once.
func FuzzWithRule(f *testing.F) {
	for _, seed := range []string{"null", "[]", "[" + rule + "]", `[{"name": "a"}, 1]`, `[{"name": "a", "x": {"y": []}}]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rules string) {
		wanted, before, err := withRule(Policy{"rules": json.RawMessage(rules)})
		if err != nil {
			return
		}
		if _, after, err := withRule(wanted); err != nil || after.Status != RulePresent || len(after.OtherRules) != len(before.OtherRules) {
			t.Errorf("%+v became %+v, %v", before, after, err)
		}
	})
}
