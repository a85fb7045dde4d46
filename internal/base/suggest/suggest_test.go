package suggest_test

import (
	"slices"
	"testing"

	"github.com/tagplane/tagplane/internal/base/suggest"
)

func TestNearest(t *testing.T) {
	names := []string{"london", "lisbon", "köln", "zone-b", "zone-a", "x"}
	for word, want := range map[string]string{
		"lnodon": "london", "LISBON": "lisbon", "koln": "köln", "zone-c": "zone-a", "X": "x", "y": "", "madrid": "", "": "",
	} {
		if got, _ := suggest.Nearest(word, slices.Values(names)); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}
