package storage

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tagplane/tagplane/internal/provider/azure/armclient"
	"github.com/tagplane/tagplane/internal/provider/azure/azuretest"
	"github.com/tagplane/tagplane/internal/provider/azure/blob"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/inventory"
)

var must = providertest.Must

func quiet(int, int) {}

// listed stores blobs, and lists those under "a".
func listed(t *testing.T, stored map[string]azuretest.Blob) (*azuretest.Blobs, blob.Container, []blob.Blob) {
	t.Helper()
	fake := azuretest.NewBlobs(t, "backups")
	for name, b := range stored {
		fake.Put(name, b)
	}
	account := inventory.Account{Connection: inventory.Connection{BlobEndpoint: fake.URL, CAFile: fake.CAFile, TokenEnv: azuretest.TokenEnv}}
	container, err := Opener{azuretest.Env()}.Container(account, "backups")
	must(t, err)
	fake.Throttle(2)
	selection, err := blob.Select(t.Context(), container, blob.Prefix{Text: "a"}, quiet)
	must(t, err)
	return fake, container, selection.Blobs
}

func numbered(n int) map[string]string {
	tags := map[string]string{}
	for i := range n {
		tags[fmt.Sprint("key ", i)] = fmt.Sprint("v/", i)
	}
	return tags
}

func marked(tags map[string]string) map[string]string {
	tags[blob.MarkKey] = blob.MarkValue
	return tags
}

func TestEveryOutcome(t *testing.T) {
	fake, container, blobs := listed(t, map[string]azuretest.Blob{
		"a/full":         {Immutable: true, Tags: numbered(10)},
		"a/held":         {Immutable: true, LegalHold: true},
		"a/leased":       {Leased: true},
		"a/marked":       {Immutable: true, Tags: marked(numbered(9))},
		"a/nine tags":    {Immutable: true, Tags: numbered(9)},
		"a/no tags":      {Immutable: true},
		"a/odd ?#%2F+ü":  {},
		"a/overwritten":  {},
		"a/snapshots":    {Snapshots: 7},
		"a/unmarked":     {Immutable: true, Tags: map[string]string{blob.MarkKey: "false"}},
		"a/vanished":     {},
		"ab/a neighbour": {},
	})
	fake.Put("a/overwritten", azuretest.Blob{})
	fake.Put("a/written later", azuretest.Blob{})
	fake.Remove("a/vanished")

	var got []string
	for _, result := range blob.Delete(t.Context(), container, blobs, quiet) {
		got = append(got, strings.TrimSpace(fmt.Sprintln(result.Name, result.Snapshots, result.Outcome, result.Error)))
	}
	if diff := cmp.Diff([]string{
		"a/full 0 tagsFull", "a/held 0 legalHold", "a/leased 0 failed LeaseIdMissing: The blob is leased.", "a/marked 0 marked",
		"a/nine tags 0 marked", "a/no tags 0 marked", "a/odd ?#%2F+ü 0 deleted", "a/overwritten 0 changed", "a/snapshots 7 deleted",
		"a/unmarked 0 marked", "a/vanished 0 deleted",
	}, got); diff != "" {
		t.Error(diff)
	}
	left := map[string]map[string]string{}
	for name, b := range fake.All() {
		left[name] = b.Tags
	}
	if diff := cmp.Diff(map[string]map[string]string{
		"a/full": numbered(10), "a/held": nil, "a/leased": nil, "a/marked": marked(numbered(9)), "a/nine tags": marked(numbered(9)),
		"a/no tags": marked(numbered(0)), "a/overwritten": nil, "a/unmarked": marked(numbered(0)), "a/written later": nil, "ab/a neighbour": nil,
	}, left); diff != "" {
		t.Error(diff)
	}
	if fake.TagWrites() != 3 {
		t.Errorf("tags were written %d times, want 3", fake.TagWrites())
	}
}

func TestMarkingRacesWithAnotherWriter(t *testing.T) {
	once := func(f func(*azuretest.Blobs)) func(*azuretest.Blobs) {
		var o sync.Once
		return func(fake *azuretest.Blobs) { o.Do(func() { f(fake) }) }
	}
	for name, c := range map[string]struct {
		interfere func(*azuretest.Blobs)
		want      blob.Outcome
		tags      map[string]string
	}{
		"a changed tag survives": {
			once(func(f *azuretest.Blobs) { f.SetTags("a", map[string]string{"n": "2", "new": ""}) }),
			blob.Marked, marked(map[string]string{"n": "2", "new": ""}),
		},
		"new content is not marked": {
			once(func(f *azuretest.Blobs) { f.Put("a", azuretest.Blob{Tags: map[string]string{"n": "1"}}) }),
			blob.Changed, map[string]string{"n": "1"},
		},
		"a blob that goes is deleted": {func(f *azuretest.Blobs) { f.Remove("a") }, blob.Deleted, nil},
		"endless changes are given up on": {
			func(f *azuretest.Blobs) { f.SetTags("a", map[string]string{"n": f.All()["a"].Tags["n"] + "1"}) },
			blob.Failed, map[string]string{"n": "11111"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			fake, container, blobs := listed(t, map[string]azuretest.Blob{"a": {Immutable: true, Tags: map[string]string{"n": "1"}}})
			fake.Before = func(r *http.Request) {
				if r.Method == http.MethodPut {
					c.interfere(fake)
				}
			}
			result := blob.Delete(t.Context(), container, blobs, quiet)[0]
			if tags := fake.All()["a"].Tags; result.Outcome != c.want || !maps.Equal(tags, c.tags) {
				t.Errorf("got %+v with %v, want %s with %v", result, tags, c.want, c.tags)
			}
		})
	}
}

func TestNothingIsTriedAfterCancellation(t *testing.T) {
	fake, container, blobs := listed(t, map[string]azuretest.Blob{"a": {}})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if results := blob.Delete(ctx, container, blobs, quiet); !slices.Equal(results, blob.Untried(blobs)) || len(fake.All()) != 1 {
		t.Errorf("got %+v", results)
	}
}

func TestBlobEndpoint(t *testing.T) {
	for want, connection := range map[string]inventory.Connection{
		"https://logs.blob.core.windows.net":       {StorageAccount: "logs"},
		"https://logs.blob.core.usgovcloudapi.net": {StorageAccount: "logs", Endpoint: "management.usgovcloudapi.net"},
		"http://127.0.0.1:1/dev":                   {BlobEndpoint: "http://127.0.0.1:1/dev/"},
		"blobEndpoint is needed":                   {StorageAccount: "logs", Endpoint: "https://gateway.invalid"},
		"must not have a query":                    {BlobEndpoint: "https://logs.invalid/?sig=secret"},
		"not hold credentials":                     {BlobEndpoint: "https://user:secret@logs.invalid"},
		"is not a storage account's name":          {StorageAccount: "logs.invalid/a"},
		"set storageAccount":                       {},
	} {
		account := inventory.Account{Connection: connection}
		home, err := armclient.CloudOf(account)
		must(t, err)
		if got := fmt.Sprint(blobEndpoint(account, home)); !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%+v gave %s, want %s", connection, got, want)
		}
	}
}
