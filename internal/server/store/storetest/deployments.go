package storetest

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/sqldb"
)

func deployment(seq int64, project, name string, status store.Status) store.Deployment {
	return store.Deployment{
		ID: fmt.Sprint("d", seq), Seq: seq, Project: project, Name: name, Status: status,
		CreatedAt: noon(), UpdatedAt: noon(), Progress: json.RawMessage(`{}`),
	}
}

func whole(d store.Deployment, resources ...store.Resource) store.NewDeployment {
	decision := store.Decision{Document: sqldb.Packed(`{"a":"\u0000"}`), Sealed: []byte{0, 255}}
	return store.NewDeployment{Deployment: d, Decision: decision, Resources: resources, Holding: sqldb.Packed(`{}`), Audit: auth.Entry{At: noon()}}
}

func add(t *testing.T, s *store.Store, deployments ...store.Deployment) error {
	added := make([]store.NewDeployment, len(deployments))
	for i, d := range deployments {
		added[i] = whole(d)
	}
	return s.Write(t.Context(), func(tx *store.Tx) error { return tx.AddDeployments(t.Context(), added...) })
}

func deploymentRoundTrips(t *testing.T, db Database) {
	s := db.Open(t)
	ctx := t.Context()
	want := deployment(1, "wéb", "it's; --", store.Provisioning)
	want.Requester = "ann"
	want.Template = "web.yaml"
	want.Revision = 3
	want.ReserveOnly = true
	want.IdempotencyKey = "k"
	want.Fingerprint = "f"
	want.WakeAt = noon()
	check(t, add(t, s, want))
	got, err := s.DeploymentByKey(ctx, "ann", "k")
	check(t, err)
	equal(t, "by key", got, want)
	decision, err := s.Decision(ctx, want.ID)
	check(t, err)
	equal(t, "sealed", decision.Sealed, []byte{0, 255})

	want.Status = store.Ready
	want.WakeAt = time.Time{}
	want.Progress = json.RawMessage(`{"n":1}`)
	write(t, s, func(tx *store.Tx) error {
		return errors.Join(tx.UpdateDeployment(ctx, want), tx.DropSealed(ctx, want.ID))
	})
	got, err = s.DeploymentByName(ctx, want.Project, want.Name)
	check(t, err)
	equal(t, "updated", got, want)
	decision, err = s.Decision(ctx, want.ID)
	check(t, err)
	equal(t, "decision", decision, store.Decision{Document: sqldb.Packed(`{"a":"\u0000"}`)})

	for _, id := range []string{"other", "a\x00b", "\xff"} {
		if _, err := s.Deployment(ctx, id); !errors.Is(err, sqldb.ErrNotFound) {
			t.Errorf("looking for %q: %v", id, err)
		}
	}
}

func namesAreUnique(t *testing.T, db Database) {
	s := db.Open(t)
	check(t, add(t, s, deployment(1, "web", "a", store.Deleted), deployment(2, "web", "a", store.Ready),
		deployment(3, "data", "a", store.Ready)))
	if add(t, s, deployment(4, "web", "a", store.Ready)) == nil {
		t.Error("a project has two live deployments of one name")
	}
	keyed := deployment(5, "web", "gone", store.Deleted)
	keyed.Requester = "ann"
	keyed.IdempotencyKey = "k"
	check(t, add(t, s, keyed))
	write(t, s, func(tx *store.Tx) error {
		inUse, err := tx.NamesInUse(t.Context(), []store.Names{
			{Project: "web", Name: "a"}, {Project: "other", Name: "a"}, {Project: "web", Name: "gone", Requester: "ann"},
			{Name: "new", Requester: "ann", IdempotencyKey: "k"}, {Name: "new", Requester: "bob", IdempotencyKey: "k"},
		})
		equal(t, "in use", inUse, []bool{true, false, false, true, false})
		return err
	})
}

func listsFilterAndPage(t *testing.T, db Database) {
	s := db.Open(t)
	check(t, add(t, s, deployment(1, "web", "a", store.Ready), deployment(2, "data", "a", store.Failed),
		deployment(3, "web", "b", store.Deleted), deployment(4, "web", "c", store.Ready)))
	for _, c := range []struct {
		filter store.Filter
		want   []int64
	}{
		{store.Filter{Limit: 9}, []int64{1, 2, 4}},
		{store.Filter{Limit: 2}, []int64{1, 2}},
		{store.Filter{Limit: 2, After: 2}, []int64{4}},
		{store.Filter{Limit: 9, Projects: []string{"web", "none"}}, []int64{1, 4}},
		{store.Filter{Limit: 9, Projects: []string{}}, nil},
		{store.Filter{Limit: 9, Name: "a"}, []int64{1, 2}},
		{store.Filter{Limit: 9, Name: "a", Status: store.Failed}, []int64{2}},
		{store.Filter{Limit: 9, Status: store.Deleted}, []int64{3}},
	} {
		page, err := s.Deployments(t.Context(), c.filter)
		check(t, err)
		var got []int64
		for _, d := range page {
			got = append(got, d.Seq)
		}
		equal(t, fmt.Sprintf("%+v", c.filter), got, c.want)
	}
	counts, err := s.CountDeployments(t.Context())
	check(t, err)
	equal(t, "counts", counts, map[store.Status]int64{store.Ready: 2, store.Failed: 1, store.Deleted: 1})
}

func changesCatchUp(t *testing.T, db Database) {
	s := db.Open(t)
	ctx := t.Context()
	check(t, add(t, s, deployment(1, "p", "a", store.Ready), deployment(2, "p", "b", store.Ready),
		deployment(4, "p", "c", store.Ready)))
	write(t, s, func(tx *store.Tx) error {
		return errors.Join(tx.Release(ctx, "d1", 3), tx.Release(ctx, "d1", 5), tx.SetHead(ctx, store.Head{Seq: 5}))
	})
	for seq, want := range [][]string{{"+d2", "+d4"}, {"-d1", "+d2", "+d4"}, {"-d1", "+d4"}, {"+d4"}, nil, nil} {
		var got []string
		check(t, s.Changes(ctx, int64(seq), func(r store.Reservation) error {
			got = append(got, map[bool]string{true: "-", false: "+"}[r.Released]+r.Deployment)
			return nil
		}))
		equal(t, fmt.Sprint("since ", seq), got, want)
	}
}

func oneWorkerHolds(t *testing.T, db Database) {
	s := db.Open(t)
	ctx := t.Context()
	at := func(second time.Duration) time.Time { return noon().Add(second * time.Second) }
	due := deployment(1, "p", "a", store.Provisioning)
	due.WakeAt = at(0)
	check(t, add(t, s, due, deployment(2, "p", "b", store.Ready)))
	write(t, s, func(tx *store.Tx) error {
		taken := func(second time.Duration) []string {
			ids, err := tx.TakeDue(ctx, at(second), at(second+5), 10)
			check(t, err)
			return ids
		}
		outcome := func(ok bool, err error) bool {
			check(t, err)
			return ok
		}
		equal(t, "due", taken(0), []string{"d1"})
		equal(t, "due again at once", taken(1), nil)
		equal(t, "first hold", outcome(tx.Hold(ctx, "d1", "one", at(1), at(30))), true)
		equal(t, "second hold", outcome(tx.Hold(ctx, "d1", "two", at(2), at(32))), false)
		equal(t, "due while held", taken(29), nil)
		equal(t, "due after the hold", taken(30), []string{"d1"})
		equal(t, "taking over", outcome(tx.Hold(ctx, "d1", "two", at(30), at(60))), true)
		equal(t, "prolonging a lost hold", outcome(tx.Prolong(ctx, "d1", "one", at(90))), false)
		check(t, tx.LetGo(ctx, "d1", "one"))
		equal(t, "after the loser let go", outcome(tx.Hold(ctx, "d1", "three", at(31), at(61))), false)
		check(t, tx.LetGo(ctx, "d1", "two"))
		equal(t, "after the holder let go", outcome(tx.Hold(ctx, "d1", "three", at(31), at(61))), true)
		return nil
	})
}

func oldRevisionsArePruned(t *testing.T, db Database) {
	s := db.Open(t)
	ctx := t.Context()
	revision := func(n int64) store.Revision {
		return store.Revision{Number: n, Seq: 10 * n, CreatedAt: noon(), Actor: "ann", Digest: "x"}
	}
	for n := range int64(3) {
		write(t, s, func(tx *store.Tx) error { return tx.AddRevision(ctx, revision(n+1), []byte{0, byte(n)}) })
	}
	write(t, s, func(tx *store.Tx) error { return tx.PruneRevisions(ctx, 2) })
	kept, err := s.Revisions(ctx)
	check(t, err)
	equal(t, "kept", kept, []store.Revision{revision(3), revision(2)})
	_, files, err := s.Revision(ctx, 3)
	check(t, err)
	equal(t, "files", files, []byte{0, 2})
}

func resourcesKeepTheirOrder(t *testing.T, db Database) {
	s := db.Open(t)
	ctx := t.Context()
	var want []store.Resource
	ids := []string{"unknown"}
	for i := 2450; i > 0; i-- {
		want = append(want, store.Resource{ID: fmt.Sprint(i), State: json.RawMessage(`{}`)})
		ids = append(ids, fmt.Sprint(i))
	}
	write(t, s, func(tx *store.Tx) error {
		return tx.AddDeployments(ctx, whole(deployment(1, "p", "a", store.Ready), want...))
	})
	want[3].State = json.RawMessage(`{"made":true}`)
	write(t, s, func(tx *store.Tx) error { return tx.UpdateResource(ctx, want[3]) })
	got, err := s.Resources(ctx, "d1")
	check(t, err)
	equal(t, "resources", got, want)
	got, err = s.ResourcesByID(ctx, ids)
	check(t, err)
	equal(t, "found by id", len(got), len(want))
}

func archivesReadAsBefore(t *testing.T, db Database) {
	s := db.Open(t)
	ctx := t.Context()
	var gone []store.Resource
	for i := 450; i > 0; i-- {
		gone = append(gone, store.Resource{ID: fmt.Sprint(i), State: fmt.Appendf(nil, `{"n":%d}`, i), Released: 4})
	}
	live := store.Resource{ID: "live", State: json.RawMessage(`{}`)}
	deleted := whole(deployment(1, "p", "a", store.Deleted), gone...)
	text := strings.Repeat("plain, as the first release stored it", 100)
	deleted.Decision.Document = sqldb.Packed(`"` + text + `"`)
	write(t, s, func(tx *store.Tx) error {
		return errors.Join(tx.AddDeployments(ctx, deleted, whole(deployment(2, "p", "a", store.Ready), live),
			whole(deployment(3, "p", "empty", store.Deleted))), tx.Release(ctx, "d1", 4))
	})
	count := func(table string) int {
		n, err := sqldb.One(ctx, s.DB().Reader(), sqldb.Column[int], `SELECT count(*) FROM `+table)
		check(t, err)
		return n
	}
	check(t, errors.Join(s.ArchiveDeleted(ctx), s.Archive(ctx, "d1"), s.Archive(ctx, "d2"), s.Archive(ctx, "unknown")))
	equal(t, "rows", []int{count("resources"), count("archives")}, []int{1, 2})

	got, err := s.Resources(ctx, "d1")
	check(t, err)
	equal(t, "resources", got, gone)
	got, err = s.ResourcesByID(ctx, []string{"1", "unknown", "live", "450"})
	check(t, err)
	equal(t, "by id", got, []store.Resource{live, gone[0], gone[449]})
	decision, err := s.Decision(ctx, "d1")
	var read string
	check(t, errors.Join(err, decision.Document.Unpack(&read)))
	if read != text || len(decision.Document) > len(text)/10 {
		t.Errorf("the decision takes %d bytes, and reads %.60q", len(decision.Document), read)
	}

	write(t, s, func(tx *store.Tx) error {
		_, err := tx.ForgetDeleted(ctx, noon().Add(time.Hour))
		return err
	})
	equal(t, "rows once forgotten", []int{count("resources"), count("archives"), count("archived_resources")}, []int{1, 0, 0})
}
