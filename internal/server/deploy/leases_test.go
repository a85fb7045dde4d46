package deploy_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/server/store"
)

func policy(fields string) string {
	if fields == "" {
		return "leasePolicies: []"
	}
	return "leasePolicies: [{name: default, " + fields + "}]"
}

// days words a deployment's dates as days since it was made.
func days(d *deploy.Detail) string {
	since := func(t time.Time) string {
		if t.IsZero() {
			return "never"
		}
		return fmt.Sprint(t.Sub(d.CreatedAt).Hours() / 24)
	}
	return since(d.ExpiresAt) + " " + since(d.DeleteAt)
}

func TestAChangeOfPolicyMovesDatesOnlyOutwards(t *testing.T) {
	for _, c := range []struct {
		policy  string
		shorten bool
		want    string
	}{
		{"", false, "never never"},
		{"maxDays: 40, maxTotalDays: 50, graceDays: 7", false, "40 47"},
		{"maxDays: 90, maxTotalDays: 50, graceDays: 7", false, "50 57"},
		{"maxDays: 30, maxTotalDays: 50, graceDays: 14", false, "30 44"},
		{"maxDays: 30, maxTotalDays: 50", false, "30 never"},
		{"maxDays: 31, graceDays: 0", false, "31 37"},
		{"maxDays: 2, graceDays: 0", false, "30 37"},
		{"maxDays: 2, graceDays: 0", true, "12 12"},
		{"maxTotalDays: 1, graceDays: 0", true, "11 11"},
	} {
		t.Run(c.policy, func(t *testing.T) {
			r := rig(t, deploytest.Leases)
			id := r.Deploy(deploytest.Request("a", deploytest.Machine))
			r.Step(id, store.Ready)
			r.Clock.Advance(10 * deploytest.Day)
			files := deploytest.Files(deploytest.Estate, policy(c.policy))
			preview, err := r.Engine.Preview(t.Context(), files)
			r.Must(err)
			named, err := r.Engine.PreviewLeases(t.Context(), preview, c.shorten)
			r.Must(err)
			equal(t, "after a preview", days(r.Show(id)), "30 37")
			applied, err := r.Engine.Apply(t.Context(), deploy.Application{Files: files, ShortenLeases: c.shorten})
			r.Must(err)
			equal(t, "dates", days(r.Show(id)), c.want)
			equal(t, "named", len(named), 1)
			equal(t, "applied", applied.Leases, named)
		})
	}
}

func TestLiftingAPolicyRevivesWhatHadExpired(t *testing.T) {
	r := rig(t, deploytest.Leases)
	id := r.Deploy(deploytest.Request("a", deploytest.Machine))
	r.Step(id, store.Ready)
	r.Clock.Advance(30 * deploytest.Day)
	r.Step(id, store.Expired)
	r.Apply(deploytest.Estate)
	r.Clock.Advance(7 * deploytest.Day)
	r.Step(id, store.Ready)
	equal(t, "on", r.Cloud.Things()[0].On, true)
}

// The first release lifted a policy without moving any date, and stored no LeasedAt.
func TestDatesFromALiftedPolicyDestroyNothing(t *testing.T) {
	r := rig(t)
	id := r.Deploy(deploytest.Request("a", deploytest.Machine))
	r.Step(id, store.Ready)
	r.Must(r.Store.Write(t.Context(), func(tx *store.Tx) error {
		record, err := deployment.Decode(tx.LockDeployment(t.Context(), id))
		r.Must(err)
		record.Term = deployment.Term{ExpiresAt: r.Clock.Now().Add(time.Hour), DeleteAt: r.Clock.Now().Add(time.Hour)}
		record.LeasedAt = time.Time{}
		return record.Save(t.Context(), tx, r.Clock.Now())
	}))
	r.Clock.Advance(time.Hour)
	equal(t, "dates", days(r.Step(id, store.Ready)), "never never")
}

func TestNoGraceStillGivesADayAfterAnOutage(t *testing.T) {
	for _, outage := range []time.Duration{20 * time.Minute, 3 * deploytest.Day} {
		t.Run(outage.String(), func(t *testing.T) {
			r := rig(t, policy("maxDays: 1, graceDays: 0"))
			id := r.Deploy(deploytest.Request("a", deploytest.Machine))
			r.Step(id, store.Ready)
			r.Clock.Advance(deploytest.Day + outage)
			equal(t, "time left", r.Step(id, store.Expired).DeleteAt.Sub(r.Clock.Now()), deploytest.Day)
			r.Clock.Advance(deploytest.Day)
			r.Step(id, store.Deleted)
		})
	}
}

func TestAnExpiredReservationKeepsItsAddress(t *testing.T) {
	r := rig(t, policy("maxDays: 1, graceDays: 0"))
	first := r.Deploy(reserving("first", deploytest.Shop))
	for range 3 {
		r.Clock.Advance(deploytest.Day)
		r.Step(first, store.Expired)
	}
	address := func(id string) string { return r.Show(id).Resources[2].Interfaces[0].Address.String() }
	equal(t, "addresses", []string{address(first), address(r.Deploy(reserving("next", deploytest.Shop)))}, []string{"10.0.0.10", "10.0.0.12"})
}
