package compliance

import (
	"maps"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/spelling"
	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Spelling is a group of tags that look like one.
type Spelling struct {
	// Suggested is the taxonomy's spelling, or else the most used. It is Key and Value as text.
	Suggested string `json:"suggested"`
	Key       string `json:"key"`
	Value     string `json:"value"`
	// Variants are the other spellings, the most used first.
	Variants []Variant `json:"variants"`
}

// Variant is one spelling of a tag.
type Variant struct {
	Tag   string `json:"tag"`
	Key   string `json:"key"`
	Value string `json:"value"`
	// Count is its uses on resources, in the inventory and in templates.
	Count int `json:"count"`
	// Accounts are those whose resources have it.
	Accounts []string `json:"accounts,omitempty"`
	// Places is set if the inventory offers it and something asks for it, so that
	// renaming it on live resources could change where requests go.
	Places bool `json:"places,omitempty"`
}

// tally counts the uses of every tag.
type tally struct{ uses map[tag.Tag]*Variant }

func newTally(catalog tagusage.Catalog) *tally {
	t := &tally{uses: map[tag.Tag]*Variant{}}
	for _, e := range catalog {
		if e.AnyValue {
			continue
		}
		v := t.of(e.Tag)
		v.Count += len(e.OfferedBy) + len(e.AskedBy) + len(e.WrittenBy)
		v.Places = len(e.OfferedBy) > 0 && len(e.AskedBy) > 0
	}
	return t
}

func (t *tally) of(used tag.Tag) *Variant {
	v := t.uses[used]
	if v == nil {
		v = &Variant{Key: used.Key, Value: used.Value}
		t.uses[used] = v
	}
	return v
}

func (t *tally) add(account Account, tags tag.Set, translator *translator) {
	for _, held := range tags {
		held = translator.intended(held)
		if (account.Cloud == inventory.VSphere || account.Cloud == inventory.VMC) && strings.EqualFold(held.Key, held.Value) {
			held.Value = "" // a key alone
		}
		v := t.of(held)
		v.Count++
		if !slices.Contains(v.Accounts, account.Name) {
			v.Accounts = append(v.Accounts, account.Name)
		}
	}
}

// isMachineMade reports whether a key is a program's, whose spelling is not ours to mend.
func isMachineMade(key string) bool {
	const sanitisedStandard = "tagplane_"
	lower := strings.ToLower(key)
	return tagusage.IsBuiltIn(key) || strings.HasPrefix(lower, sanitisedStandard) || strings.HasPrefix(lower, "aws:") ||
		strings.HasPrefix(lower, "aws.") || strings.HasPrefix(lower, "hidden-") || strings.Contains(lower, "kubernetes.io") ||
		strings.Contains(lower, "k8s.io") || strings.Contains(lower, "hetzner.cloud") || strings.Contains(lower, "gardener")
}

// spellings groups the keys, and then the values of each group.
func (t *tally) spellings(taxonomy []inventory.TagKey) []Spelling {
	byKey := map[string][]*Variant{}
	declared := map[string][]string{}
	for _, key := range taxonomy {
		byKey[key.Name] = nil
		declared[key.Name] = key.Values
	}
	for _, used := range slices.SortedFunc(maps.Keys(t.uses), tag.Tag.Compare) {
		if !isMachineMade(used.Key) {
			byKey[used.Key] = append(byKey[used.Key], t.uses[used])
		}
	}
	var keys []spelling.Word
	for _, name := range slices.Sorted(maps.Keys(byKey)) {
		values, isDeclared := declared[name]
		// EC2 shows the key Name as a resource's name, in that spelling alone.
		word := spelling.Word{Text: name, Declared: isDeclared || name == "Name", Values: slices.Clone(values)}
		for _, v := range byKey[name] {
			word.Uses += v.Count
			word.Values = append(word.Values, v.Value)
		}
		keys = append(keys, word)
	}
	grouped := make([][]*Variant, len(keys))
	for i, leader := range spelling.Leaders(keys) {
		grouped[leader] = append(grouped[leader], byKey[keys[i].Text]...)
	}
	all := []Spelling{}
	for i, variants := range grouped {
		all = append(all, groupValues(keys[i].Text, declared[keys[i].Text], variants)...)
	}
	return all
}

// groupValues returns the groups of one key's tags that have another spelling than the suggested.
func groupValues(key string, declared []string, variants []*Variant) (groups []Spelling) {
	var values []spelling.Word
	index := map[string]int{}
	word := func(text string) *spelling.Word {
		if _, known := index[text]; !known {
			index[text] = len(values)
			values = append(values, spelling.Word{Text: text})
		}
		return &values[index[text]]
	}
	for _, value := range declared {
		word(value).Declared = true
	}
	for _, v := range variants {
		w := word(v.Value)
		w.Uses += v.Count
		// Names tell resources apart, however alike they are; and a key alone has no spelling.
		w.Declared = w.Declared || spelling.Bare(key) == "name" || spelling.Bare(v.Value) == ""
	}
	leaders := spelling.Leaders(values)
	others := map[string][]Variant{}
	for _, v := range variants {
		if value := values[leaders[index[v.Value]]].Text; v.Key != key || v.Value != value {
			v.Tag = tag.Tag{Key: v.Key, Value: v.Value}.String()
			others[value] = append(others[value], *v)
		}
	}
	for _, value := range slices.Sorted(maps.Keys(others)) {
		slices.SortStableFunc(others[value], func(a, b Variant) int { return b.Count - a.Count })
		groups = append(groups, Spelling{tag.Tag{Key: key, Value: value}.String(), key, value, others[value]})
	}
	return groups
}
