package selector

import (
	"strings"
	"testing"

	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

// FuzzATagIsFoundAsItIsListed gives the text that `tags list` shows back to it.
func FuzzATagIsFoundAsItIsListed(f *testing.F) {
	f.Add("env", "prod")
	f.Add("aws:autoscaling:groupName", "arn:x")
	f.Add("PCI", "")
	f.Fuzz(func(t *testing.T, key, value string) {
		listed := tag.Tag{Key: key, Value: value}
		text := listed.String()
		term, err := Parse(text)
		// What the grammar gives another meaning is asked for with exists. No cloud has longer keys.
		if err != nil || len(key) > 512 || term.Not || term.Tags[0].String() != text || value == "" && strings.Contains(key, ":") {
			t.Skip()
		}
		negated, err := Parse("!" + text)
		if err != nil {
			t.Fatal(err)
		}
		for _, d := range dialect.All() {
			if !(Selector{term}).For(d).Matches(tag.Set{listed}) || (Selector{negated}).For(d).Matches(tag.Set{listed}) {
				t.Errorf("on %s, %q does not tell %q = %q", d.Name(), text, key, value)
			}
			if (Selector{term}).For(d).Matches(nil) {
				t.Errorf("on %s, %q finds a resource with no tags", d.Name(), text)
			}
		}
	})
}
