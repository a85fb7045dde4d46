package deploy_test

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/tagplane/tagplane/internal/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/store"
	"github.com/tagplane/tagplane/internal/store/storetest"
)

// The sample is a backup by the first release, and must never be made again. It
// has Estate and Leases, and Shop three times: "reserved" with an idempotency
// key, "ready", and "pending", of which nothing is made yet.
func TestTheFirstReleasesDatabaseGoesOn(t *testing.T) {
	t.Parallel()
	dir, backup := t.TempDir(), filepath.Join(t.TempDir(), "backup.db")
	if err := unzip(filepath.Join("testdata", "v1.db.gz"), backup); err != nil {
		t.Fatal(err)
	}
	if err := store.Restore(t.Context(), backup, dir); err != nil {
		t.Fatal(err)
	}
	r := deploytest.New(t, storetest.Folder(dir))
	ids := map[string]string{}
	for name, status := range map[string]store.Status{"reserved": store.Reserved, "ready": store.Ready, "pending": store.Provisioning} {
		d, err := r.Engine.Find(t.Context(), name, nil)
		r.Must(err)
		ids[name] = d.ID
		detail := r.Show(d.ID)
		web := detail.Resources[2]
		equal(t, name, []any{d.Status, d.ExpiresAt, detail.Placement.Resources[4].Compute, web.Tags.NSX.Strings(), web.Interfaces[0].SecurityGroups},
			[]any{status, r.Clock.Now().Add(30 * deploytest.Day), web.Compute, []string{"cost-center:42", "role:web"}, []string{"open-https"}})
	}
	equal(t, "used", r.Used().Machines, 9)
	again := reserving("reserved", deploytest.Shop)
	again.IdempotencyKey = "k"
	equal(t, "the same request again", r.Deploy(again), ids["reserved"])
	next := r.Show(r.Deploy(reserving("next", machine(nic("assignment: static"), ""))))
	equal(t, "the next address", next.Resources[0].Interfaces[0].Address.String(), "10.0.0.16")

	r.Start()
	r.Await(ids["pending"], store.Ready)
	equal(t, "cloudConfig", r.Cloud.Things()[2].Spec.CloudConfig.Reveal(), "pending-web-0 at 10.0.0.14 uses 172.16.0.2 with default-token")
	r.Delete(ids["ready"])
	r.Await(ids["ready"], store.Deleted)
	equal(t, "groups left", len(methods(r, "LeaveGroups ready-web")), 2)
}

func unzip(from, to string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	unzipper, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	data, err := io.ReadAll(unzipper)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o600)
}
