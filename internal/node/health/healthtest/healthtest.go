// Package healthtest compares verdicts in tests.
package healthtest

import (
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/node/health"
)

// Want checks a verdict's status, and that its reasons hold each of the phrases.
func Want(tb testing.TB, got health.Verdict, status health.Status, phrases ...string) {
	tb.Helper()
	if got.Status != status || (status == health.OK) != (len(got.Reasons) == 0) {
		tb.Errorf("got %s with %q, want %s", got.Status, got.Reasons, status)
	}
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(got.Reasons, "\n"), phrase) {
			tb.Errorf("no %q in %q", phrase, got.Reasons)
		}
	}
}
