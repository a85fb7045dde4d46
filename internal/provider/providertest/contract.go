package providertest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// Subject is a real provider in front of a fake cloud.
type Subject struct {
	Provider provider.Tagger
	Fake     Fake
	Cloud    inventory.AccountType
	// Type is the type of what Fake.Create makes. The cloud starts with none.
	Type provider.Type
	// PageSize is the most resources that the fake puts on a page.
	PageSize int
	// BlindReplace says that the API replaces all tags with no precondition, so
	// that a tag written in the instant before our write is lost.
	BlindReplace bool
}

// Run checks the contract. start makes a fresh subject for each case.
func Run(t *testing.T, start func(*testing.T) Subject) {
	cases := map[string]func(*testing.T, Subject){
		"the cloud says who it is": identity,
		"paging":                   paging,
		"a write is per key":       writeIsPerKey,
		"reading what is gone":     readingWhatIsGone,
		"a cancelled call stops":   cancellation,

		"a second apply writes nothing":            secondApply,
		"a foreign tag since the listing survives": foreignTagSinceListing,
		"a foreign tag just before ours survives":  foreignTagDuringWrite,
		"a foreign value since the listing stays":  foreignValueSinceListing,
		"throttling is waited out":                 throttling,
		"a dropped write is a failure":             droppedWrite,
		"a resource vanishes before its read":      vanishesBeforeRead,
		"a resource vanishes before its write":     vanishesBeforeWrite,
		"what no rule wants is taken back":         takingBack,
		"undo":                                     undo,
	}
	for name, check := range cases {
		t.Run(name, func(t *testing.T) { check(t, start(t)) })
	}
}

func (s Subject) query() provider.Query { return provider.Query{Types: []provider.Type{s.Type}} }

// Tags returns the canonical set of tags written as key:value.
func Tags(texts ...string) tag.Set {
	var tags tag.Set
	for _, text := range texts {
		parsed, err := tag.Parse(text)
		if err != nil {
			panic(err)
		}
		tags = append(tags, parsed)
	}
	return tag.NewSet(tags...)
}

// WantTags fails the test unless the resource has exactly these tags.
func WantTags(t testing.TB, fake Fake, id string, want ...string) {
	t.Helper()
	if got := tag.NewSet(fake.Tags(id)...); !slices.Equal(got, Tags(want...)) {
		t.Errorf("%s has the tags %v, want %v", id, got, want)
	}
}

func paging(t *testing.T, s Subject) {
	want := map[string]tag.Set{}
	for i := range 2*s.PageSize + 1 {
		tags := Tags(fmt.Sprintf("n:v%d", i))
		if i == 0 {
			tags = nil // some APIs leave out what was never tagged
		}
		want[s.Fake.Create(fmt.Sprintf("r%d", i), tags)] = tags
	}
	for page, err := range s.Provider.List(t.Context(), s.query()) {
		Must(t, err)
		for _, r := range page {
			if !r.Type.ListedBy(s.Cloud) || r.NativeType != "" && !r.NativeType.ListedBy(s.Cloud) {
				t.Errorf("rules may not name the type %s or %s", r.Type, r.NativeType)
			}
			if !s.query().Matches(r) {
				continue
			}
			if tags, ok := want[r.ID]; !ok || !slices.Equal(r.Tags, tags) {
				t.Errorf("listed %s with %v: unknown, repeated or not %v", r.ID, r.Tags, tags)
			}
			delete(want, r.ID)
		}
	}
	if len(want) > 0 {
		t.Errorf("not listed: %v", want)
	}
	for range s.Provider.List(t.Context(), s.query()) {
		break // an iterator that goes on after this panics
	}
}

func writeIsPerKey(t *testing.T, s Subject) {
	id := s.Fake.Create("one", Tags("keep:a", "change:b", "drop:c"))
	current, err := s.Provider.Read(t.Context(), id)
	Must(t, err)
	if current.ID != id || current.Type != s.Type {
		t.Errorf("read a %s with the id %s, want a %s with %s", current.Type, current.ID, s.Type, id)
	}
	change := provider.Change{Remove: Tags("change:b", "drop:c"), Add: Tags("change:d", "new:e", "bare")}
	Must(t, s.Provider.Write(t.Context(), current, change))
	WantTags(t, s.Fake, id, "keep:a", "change:d", "new:e", "bare")

	current, err = s.Provider.Read(t.Context(), id)
	Must(t, err)
	Must(t, s.Provider.Write(t.Context(), current, provider.Change{Remove: current.Tags}))
	WantTags(t, s.Fake, id)
}

func readingWhatIsGone(t *testing.T, s Subject) {
	id := s.Fake.Create("one", nil)
	s.Fake.Delete(id)
	if _, err := s.Provider.Read(t.Context(), id); !errors.Is(err, provider.ErrGone) {
		t.Errorf("Read returned %v, want ErrGone", err)
	}
}

func cancellation(t *testing.T, s Subject) {
	id := s.Fake.Create("one", nil)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Provider.Read(ctx, id); !errors.Is(err, context.Canceled) {
		t.Errorf("Read returned %v, want context.Canceled", err)
	}
	var last error
	for _, last = range s.Provider.List(ctx, s.query()) {
		continue
	}
	if !errors.Is(last, context.Canceled) {
		t.Errorf("List ended with %v, want context.Canceled", last)
	}
}

func identity(t *testing.T, s Subject) {
	identify := func() provider.Identity {
		found, err := s.Provider.(provider.Identifier).Identify(t.Context())
		Must(t, err)
		return found
	}
	want := provider.SameCloud
	if s.Cloud == inventory.Hetzner { // its API has no id
		want = provider.MaybeSameCloud
	}
	if first, second := identify(), identify(); first.Compare(second) != want {
		t.Errorf("it is %s, and then %s", first, second)
	}
}
