package deploytest

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/placement"
)

// race sends n requests at once, to each replica in turn, and returns the
// results of those that were placed. Every other must be a plain no.
func race(t *testing.T, rigs []*Rig, n int, request func(i int) deploy.Request) (placed []*deploy.Result) {
	t.Helper()
	var mu sync.Mutex
	var all sync.WaitGroup
	gate := make(chan struct{})
	for i := range n {
		all.Go(func() {
			<-gate
			result, err := rigs[i%len(rigs)].Engine.Deploy(t.Context(), request(i))
			mu.Lock()
			defer mu.Unlock()
			switch {
			case err != nil:
				t.Errorf("request %d: %v", i, err)
			case result.Deployment != nil:
				placed = append(placed, result)
			case result.Document.Status != placement.Failed || len(result.Document.Failures) == 0:
				t.Errorf("request %d was not placed, and does not say why: %+v", i, result.Document)
			}
		})
	}
	close(gate)
	all.Wait()
	return placed
}

func reservations(template string) func(int) deploy.Request {
	return func(i int) deploy.Request {
		request := Request(fmt.Sprint("racer-", i), template)
		request.ReserveOnly = true
		return request
	}
}

func perCompute(results []*deploy.Result) map[string]int {
	counts := map[string]int{}
	for _, result := range results {
		counts[result.Document.Resources[0].Compute]++
	}
	return counts
}

// TenByTen is Estate with ten computes that each have room for ten small machines.
func TenByTen() string {
	computes := "computes:\n"
	for i := range 8 {
		computes += fmt.Sprintf("  - {name: extra-%d, region: vc/dc1, capacity: {cpu: 4}}\n", i)
	}
	return strings.ReplaceAll(strings.Replace(Estate, "computes:\n", computes, 1), "{cpu: 4}", "{cpu: 10}")
}

func raceForPlaces(t *testing.T, rigs []*Rig) {
	rigs[0].Apply(TenByTen())
	placed := race(t, rigs, 1000, reservations(Machine))
	if len(placed) != 100 {
		t.Errorf("%d were placed", len(placed))
	}
	for compute, count := range perCompute(placed) {
		if count != 10 {
			t.Errorf("%s has %d", compute, count)
		}
	}
	// A replica that starts now sees only what is durable.
	for _, rig := range append(rigs, rigs[0].Replica()) {
		page, err := rig.Engine.List(t.Context(), deploy.Query{Paging: apitypes.Paging{Limit: apitypes.MaxPage}})
		rig.Must(err)
		if used := rig.Used(); used.CPU != 100 || len(page.Items) != 100 {
			t.Errorf("a replica has %d deployments, which use %+v", len(page.Items), used)
		}
	}
}

func raceForLimitsAndAddresses(t *testing.T, rigs []*Rig) {
	const static = `
resources:
  net: {type: Cloud.Network}
  app: {type: Cloud.Machine, properties: {networks: [{network: "${resource.net.id}", assignment: static}]}}
`
	rigs[0].Apply(strings.Replace(Estate, "zones: [london]", "zones: [{name: london, limits: {machines: 25}}]", 1))
	placed := race(t, rigs, 60, reservations(static))
	if len(placed) != 25 {
		t.Errorf("%d were placed under a limit of 25", len(placed))
	}
	rigs[0].Apply(Estate)
	placed = append(placed, race(t, rigs, 60, func(i int) deploy.Request { return reservations(static)(100 + i) })...)
	addresses := map[netip.Addr]bool{}
	for _, result := range placed {
		addresses[rigs[0].Show(result.Deployment.ID).Resources[0].Interfaces[0].Address] = true
	}
	if len(placed) != 40 || len(addresses) != 40 {
		t.Errorf("%d were placed, on %d of 40 addresses", len(placed), len(addresses))
	}
}

func raceWithOneKey(t *testing.T, rigs []*Rig) {
	// The first takes all the room, and the others must still get its answer.
	rigs[0].Apply(strings.Replace(Estate, "zones: [london]", "zones: [{name: london, limits: {machines: 1}}]", 1))
	request := reservations(Machine)(0)
	request.IdempotencyKey = "once"
	placed := race(t, rigs, 50, func(int) deploy.Request { return request })
	firsts := 0
	for _, result := range placed {
		if !result.Repeated {
			firsts++
		}
		if result.Deployment.ID != placed[0].Deployment.ID {
			t.Fatal("there are two deployments")
		}
	}
	if len(placed) != 50 || firsts != 1 {
		t.Errorf("%d got an answer, and %d were first", len(placed), firsts)
	}
}

func burstIsSpread(t *testing.T, rigs []*Rig) {
	rigs[0].Apply(TenByTen(), "zones: [{name: london, region: vc/dc1, policy: spread}]")
	counts := perCompute(race(t, rigs, 30, reservations(Machine)))
	for _, count := range counts {
		if count != 3 || len(counts) != 10 {
			t.Fatalf("got %v", counts)
		}
	}
}

func raceForOneName(t *testing.T, rigs []*Rig) {
	rigs[0].Apply(TenByTen())
	errs := together(t, rigs, 30, func(int) deploy.Request { return reservations(Machine)(0) })
	refused := slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	for _, err := range refused {
		rigs[0].Refuses(err, apitypes.Conflict, `already has a deployment named "racer-0"`)
	}
	if used := rigs[0].Used(); len(refused) != 29 || used.Machines != 1 {
		t.Errorf("%d were refused, and %+v is used", len(refused), used)
	}
}

func oneFailsNoOther(t *testing.T, rigs []*Rig) {
	r := rigs[0]
	r.Apply(TenByTen())
	r.Deploy(reservations(Machine)(100))
	// The database refuses the rows of every seventh request.
	_, err := r.Store.DB().Pool().ExecContext(t.Context(),
		`CREATE UNIQUE INDEX sabotage ON audit_log (action) WHERE target IN ('racer-100', 'racer-0', 'racer-7', 'racer-14', 'racer-21', 'racer-28')`)
	r.Must(err)
	for i, err := range together(t, rigs, 35, reservations(Machine)) {
		if failed := err != nil; failed != (i%7 == 0) {
			t.Errorf("request %d: %v", i, err)
		}
	}
	for _, rig := range append(rigs, r.Replica()) {
		if used := rig.Used(); used.Machines != 31 {
			t.Errorf("a replica counts %+v", used)
		}
	}
}

// together sends n requests while the head is locked, so that they share commits.
func together(t *testing.T, rigs []*Rig, n int, request func(i int) deploy.Request) []error {
	errs := make([]error, n)
	var sent, answered sync.WaitGroup
	rigs[0].Must(rigs[0].Store.Write(t.Context(), func(tx *store.Tx) error {
		_, err := tx.LockHead(t.Context())
		for i := range n {
			sent.Add(1)
			answered.Go(func() {
				sent.Done()
				_, errs[i] = rigs[i%len(rigs)].Engine.Deploy(t.Context(), request(i))
			})
		}
		sent.Wait()
		time.Sleep(100 * time.Millisecond)
		return err
	}))
	answered.Wait()
	return errs
}
