package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/check/drain"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server"
	"github.com/tagplane/tagplane/internal/server/servertest"
	"github.com/tagplane/tagplane/tag"
)

// storedEstate takes what an import says of the compute one, and the datastore's free room.
const storedEstate = `
accounts: [{name: vc, type: vsphere, regions: [dc]}]
computes: [{name: one, region: vc/dc, tags: [pci], %s}, {name: plain, region: vc/dc}, {name: two, region: vc/dc, tags: [pci]}]
datastores: [{name: ds, id: datastore-1, region: vc/dc, capacityGB: 1000, freeGB: %d}]
zones: [{name: z, region: vc/dc}]
projects: [{name: shop, zones: [z]}, {name: hidden, zones: [z]}]
machines: [{name: hidden-vm, region: vc/dc, compute: one, project: hidden}]
`

var fortyGB = apitypes.Request{Project: "shop", Template: `
resources:
  data: {type: Cloud.Volume, properties: {capacityGb: 25}}
  db:
    type: Cloud.Machine
    properties: {imageRef: os, constraints: [pci], storage: {bootDiskCapacityInGB: 10, disks: [{capacityGb: 5}]}, attachedDisks: [{source: "${resource.data.id}"}]}
`}

func TestADatastoresRoomIsReservedCountedOnceAndReleased(t *testing.T) {
	s := servertest.Start(t, server.Config{})
	s.Apply(fmt.Sprintf(storedEstate, "", 100))
	fits := func(when string, want int64) {
		t.Helper()
		count, err := s.Admin.Fit(t.Context(), apitypes.FitRequest{Request: fortyGB})
		if s.Must(err); *count.Fits != want || count.LimitedBy != "storageGB" {
			t.Errorf("%s, %d fit, limited by %s; want %d", when, *count.Fits, count.LimitedBy, want)
		}
	}
	reserve := func(name string) (*apitypes.Deployed, error) {
		request := fortyGB
		request.Deployment = name
		return s.Admin.Deploy(t.Context(), apitypes.Order{Request: request, ReserveOnly: true})
	}
	fits("at first", 2)
	first, err := reserve("first")
	s.Must(err)
	fits("after a reservation", 1)

	detail, err := s.Admin.Show(t.Context(), first.Deployment.ID)
	s.Must(err)
	db := detail.Resources[1]
	if db.Datastore != "ds" {
		t.Errorf("%s is on the datastore %q", db.Name, db.Datastore)
	}
	s.Apply(fmt.Sprintf(storedEstate, "managed: ["+tag.Set(db.StandardTags).Values("tagplane.id")[0]+"]", 60))
	fits("after an import that saw it", 1)

	second, err := reserve("second")
	s.Must(err)
	if _, err := reserve("third"); err == nil {
		t.Error("120 GB were reserved of 100")
	}
	_, err = s.Admin.Delete(t.Context(), second.Deployment.ID, false)
	s.Must(err)
	fits("after a release", 1)
}

func TestDrainPlansDeploymentsWithinTheCallersProjects(t *testing.T) {
	s := servertest.Start(t, server.Config{})
	s.Apply(fmt.Sprintf(storedEstate, "", 100))
	request := fortyGB
	request.Deployment = "till"
	_, err := s.Admin.Deploy(t.Context(), apitypes.Order{Request: request, ReserveOnly: true})
	s.Must(err)

	plan, err := s.Admin.Drain(t.Context(), apitypes.DrainRequest{Selection: drain.Selection{Computes: []string{"one"}}})
	if s.Must(err); len(plan.Moves) != 2 || plan.Moves[1].To != "two" || plan.Moves[1].Assumed || len(plan.Unplanned) > 0 {
		t.Errorf("an administrator's plan is %+v", plan)
	}
	got := s.Do(s.Token("viewer", "viewer:shop").Secret, "POST /v1/drain", `{"computes": ["one"]}`)
	if expect(t, got, 200, `"to":"two"`, `"unplanned"`); strings.Contains(got.Body, "hidden") {
		t.Errorf("a viewer is shown %s", got.Body)
	}
}
