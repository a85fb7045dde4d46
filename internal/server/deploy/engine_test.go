package deploy_test

import (
	"net/netip"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tagplane/tagplane/internal/hook/sandbox"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
)

func TestMain(m *testing.M) {
	sandbox.RunIfChild()
	os.Exit(m.Run())
}

func TestOnSQLite(t *testing.T) { deploytest.Run(t, storetest.SQLite, 1) }

// rig returns an engine on Estate and any further files.
func rig(t *testing.T, more ...string) *deploytest.Rig {
	t.Helper()
	t.Parallel()
	r := deploytest.New(t, storetest.SQLite(t))
	r.Apply(append([]string{deploytest.Estate}, more...)...)
	return r
}

func reserving(name, template string) deploy.Request {
	request := deploytest.Request(name, template)
	request.ReserveOnly = true
	return request
}

// failing makes one method of the cloud fail for the names that hold a text.
func failing(method, name string, err error) func(string, string) error {
	return func(call, called string) error {
		if call == method && strings.Contains(called, name) {
			return err
		}
		return nil
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateComparable(netip.Addr{})); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func mentions(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q does not mention %q", text, word)
		}
	}
}

// methods returns the cloud's calls that start with a prefix, without ids in names.
func methods(r *deploytest.Rig, prefix string) (calls []string) {
	for _, call := range r.Cloud.Calls() {
		if strings.HasPrefix(call, prefix) {
			calls = append(calls, regexp.MustCompile(`-([0-9a-f]{6}|\d)$`).ReplaceAllString(call, ""))
		}
	}
	return calls
}

func BenchmarkOnSQLite(b *testing.B) { deploytest.Benchmark(b, storetest.SQLite(b)) }
