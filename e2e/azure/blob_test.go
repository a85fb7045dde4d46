//go:build e2e

// Package azure_test runs "blob delete" against Azurite, which checks what the
// fake cannot: signatures, escaping and the Blob service's own XML.
package azure_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/blobcmd"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/provider/azure/blob"
	"github.com/tagplane/tagplane/internal/provider/azure/storage"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/testkit/process"
	"github.com/tagplane/tagplane/inventory"
)

const storageAccount = "backups"

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

type azurite struct {
	*container.Client
	endpoint string
	opener   storage.Opener
}

func start(t *testing.T) azurite {
	key, port := base64.StdEncoding.EncodeToString([]byte("not a real key")), process.FreePort(t)
	cmd := exec.Command(process.Program(t, "azurite-blob"), "--blobHost", "127.0.0.1", "--blobPort", fmt.Sprint(port),
		"--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck")
	cmd.Dir, cmd.Env = t.TempDir(), append(cmd.Environ(), "AZURITE_ACCOUNTS="+storageAccount+":"+key)
	process.Start(t, cmd)

	endpoint := fmt.Sprintf("http://127.0.0.1:%d/%s", port, storageAccount)
	credential := must(container.NewSharedKeyCredential(storageAccount, key))(t)
	options := &container.ClientOptions{ClientOptions: policy.ClientOptions{Retry: policy.RetryOptions{MaxRetries: -1}}}
	client := must(container.NewClientWithSharedKeyCredential(endpoint+"/etcd", credential, options))(t)
	process.Await(t, "Azurite", func() error {
		_, err := client.Create(t.Context(), nil)
		return err
	})
	return azurite{client, endpoint, storage.Opener{Env: providertest.Env(map[string]string{"STORAGE_KEY": key})}}
}

func (a azurite) put(t *testing.T, names ...string) {
	for _, name := range names {
		must(a.NewBlockBlobClient(name).UploadBuffer(t.Context(), []byte("content"), nil))(t)
	}
}

// names lists blobs and snapshots alike.
func (a azurite) names(t *testing.T, prefix string) (names []string) {
	pager := a.NewListBlobsFlatPager(&container.ListBlobsFlatOptions{Prefix: &prefix, Include: container.ListBlobsInclude{Snapshots: true}})
	for pager.More() {
		for _, item := range must(pager.NextPage(t.Context()))(t).Segment.BlobItems {
			names = append(names, *item.Name)
		}
	}
	return names
}

func (a azurite) inventory() string {
	return fmt.Sprintf("accounts: [{name: az, type: azure, storageAccount: %s, blobEndpoint: %q, storageKeyEnv: STORAGE_KEY}]", storageAccount, a.endpoint)
}

func (a azurite) list(t *testing.T, prefix string) (blob.Container, []blob.Blob) {
	inv := must(inventory.Parse(inventory.File{Data: []byte(a.inventory())}))(t)
	opened := must(a.opener.Container(inv.Accounts[0], "etcd"))(t)
	return opened, must(blob.Select(t.Context(), opened, blob.Prefix{Text: prefix}, func(int, int) {}))(t).Blobs
}

func TestAzurite(t *testing.T) {
	a := start(t)
	t.Run("the command deletes a folder with its snapshots", a.command)
	t.Run("no other cluster's backup is touched", a.gardener)
	t.Run("only what was shown and is unchanged goes", a.races)
	t.Run("tags are read and replaced", a.tags)
}

func (a azurite) delete(t *testing.T, args string) (code int, printed string) {
	var output bytes.Buffer
	c := &console.Console{Stdin: strings.NewReader(a.inventory()), Stdout: &output, Stderr: &output, Getenv: a.opener.Env.Getenv}
	root := &cobra.Command{Use: "tagplane"}
	root.AddCommand(blobcmd.New(c, a.opener))
	code = c.Execute(t.Context(), root, strings.Fields("blob delete etcd --account az -i - --yes "+args))
	return code, output.String()
}

func (a azurite) gardener(t *testing.T) {
	const (
		id      = "shoot--shop--checkout"
		deleted = id + "--1f0c8a52-7d1e-4b7a-9c35-6e2d40b1a9f3"
		backup  = "/etcd-main/v2/Full-00000000-00000001-1767225600.gz"
	)
	others := []string{id + "--8b6e21d4-03af-4c59-b2e7-d95a7c3f1e08" + backup, id + "2--c47d9e10-5b28-4f63-a1d0-38e6f2b7c954" + backup}
	a.put(t, append(others, deleted+backup)...)
	today := time.Now().UTC().Format("2006-")
	// The second is what an unset $SHOOT_UID leaves.
	for _, args := range []string{id, id + "--", id + "/", id + " --partial", id + "-- --partial", "shoot--shop --partial"} {
		code, output := a.delete(t, args)
		if code != 1 || !strings.Contains(output, deleted+"/") || !strings.Contains(output, today) || strings.Contains(output, "--partial") {
			t.Errorf("%s: exit %d:\n%s", args, code, output)
		}
	}
	if code, output := a.delete(t, deleted); code != 0 || !strings.Contains(output, "1 deleted.") {
		t.Errorf("exit %d:\n%s", code, output)
	}
	if left := a.names(t, id); !slices.Equal(left, others) {
		t.Errorf("left: %q", left)
	}
}

func (a azurite) command(t *testing.T) {
	a.put(t, "shoot--a/v2/full", "shoot--a/odd ?#%2F+&<ü>", "shoot--ab/full")
	must(a.NewBlobClient("shoot--a/v2/full").CreateSnapshot(t.Context(), nil))(t)

	code, output := a.delete(t, "shoot--a")
	if code != 0 || !strings.Contains(output, "(and 1 snapshot)") || !strings.Contains(output, "2 deleted.") {
		t.Errorf("exit %d:\n%s", code, output)
	}
	if left := a.names(t, "shoot--a"); !slices.Equal(left, []string{"shoot--ab/full"}) {
		t.Errorf("left: %q", left)
	}
}

func (a azurite) races(t *testing.T) {
	a.put(t, "race/gone", "race/rewritten", "race/same")
	opened, shown := a.list(t, "race")
	a.put(t, "race/rewritten", "race/unseen")
	must(a.NewBlobClient("race/gone").Delete(t.Context(), nil))(t)

	results := blob.Delete(t.Context(), opened, shown, func(int, int) {})
	if !slices.EqualFunc(results, []blob.Outcome{blob.Deleted, blob.Changed, blob.Deleted},
		func(r blob.Result, want blob.Outcome) bool { return r.Outcome == want }) {
		t.Errorf("got %+v", results)
	}
	if left := a.names(t, "race/"); !slices.Equal(left, []string{"race/rewritten", "race/unseen"}) {
		t.Errorf("left: %q", left)
	}
}

// tags calls what marking calls, since Azurite has no immutability to provoke it.
func (a azurite) tags(t *testing.T) {
	a.put(t, "tagged")
	opened, shown := a.list(t, "tagged")
	for _, want := range []map[string]string{{"owner": "a/b c"}, {"owner": "a/b c", blob.MarkKey: blob.MarkValue}} {
		if err := opened.ReplaceTags(t.Context(), shown[0], must(opened.Tags(t.Context(), shown[0]))(t), want); err != nil {
			t.Fatal(err)
		}
		if got := must(opened.Tags(t.Context(), shown[0]))(t); !maps.Equal(got, want) {
			t.Errorf("the tags are %v, want %v", got, want)
		}
	}
}
