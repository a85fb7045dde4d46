package server_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tagplane/tagplane/internal/check/impact"
	"github.com/tagplane/tagplane/internal/check/proof"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server"
	"github.com/tagplane/tagplane/internal/server/servertest"
	"github.com/tagplane/tagplane/tag"
)

// cardEstate takes what an import adds to the computes one and two, and its machines.
const cardEstate = `
accounts: [{name: vc, type: vsphere, regions: [dc]}]
computes: [{name: one, region: vc/dc, tags: [pci], capacity: {cpu: 4}, %s}, {name: two, region: vc/dc, tags: [secret-lab], %s}]
zones: [{name: cards, region: vc/dc, computes: [one]}, {name: lab, region: vc/dc, computes: [two]}]
projects: [{name: shop, zones: [cards]}, {name: hidden, zones: [lab]}]
machines: [%s]
`

const cardTemplate = `
resources:
  db: {type: Cloud.Machine, properties: {imageRef: os, cpuCount: 2, constraints: [pci], tags: [{key: data, value: card}]}}
`

// startWithCardMachine reserves one machine, and returns its name and its tagplane.id.
func startWithCardMachine(t *testing.T) (s *servertest.Server, name, id string) {
	s = servertest.Start(t, server.Config{})
	s.Apply(fmt.Sprintf(cardEstate, "", "", ""))
	request := apitypes.Request{File: "db.yaml", Template: cardTemplate, Project: "shop", Deployment: "till"}
	made, err := s.Admin.Deploy(t.Context(), apitypes.Order{Request: request, ReserveOnly: true})
	s.Must(err)
	detail, err := s.Admin.Show(t.Context(), made.Deployment.ID)
	s.Must(err)
	return s, detail.Resources[0].CloudName, tag.Set(detail.Resources[0].StandardTags).Values("tagplane.id")[0]
}

func TestADeploymentIsARunningMachine(t *testing.T) {
	s, name, id := startWithCardMachine(t)
	stranded := func() (machines []string) {
		report, err := s.Admin.Impact(t.Context(), apitypes.ImpactRequest{RemoveTags: []string{"pci"}})
		s.Must(err)
		for _, change := range report.Changes {
			if change.Kind == impact.Stranded {
				machines = append(machines, change.Machine)
			}
		}
		return machines
	}
	if got := stranded(); len(got) != 1 || got[0] != name {
		t.Errorf("removing its tag strands %q, want %s", got, name)
	}

	// An import that sees it counts neither it nor its room twice.
	s.Apply(fmt.Sprintf(cardEstate, "used: {machines: 1, cpu: 2}, managed: ["+id+"]", "", "{name: "+name+", region: vc/dc, compute: one, cpu: 2, tags: {tagplane.id: "+id+"}}"))
	if got := stranded(); len(got) != 1 {
		t.Errorf("once imported, removing its tag strands %q", got)
	}
	doc, err := s.Admin.Simulate(t.Context(), apitypes.Simulation{Request: apitypes.Request{Template: cardTemplate, Project: "shop"}})
	if s.Must(err); doc.Status != "placed" {
		t.Errorf("a second machine is %s, though half of the compute is free", doc.Status)
	}
}

func TestCheckHoldsDeploymentsToExpectations(t *testing.T) {
	s, name, id := startWithCardMachine(t)
	const claims = `expectations: [{name: card, for: {templates: [db.yaml], tags: ["data:card"], asks: [pci]}, always: {compute: [pci]}}]`
	_, err := s.Admin.StoreExpectations(t.Context(), "pci.yaml", claims)
	s.Must(err)
	stored := func() proof.Result {
		report, err := s.Admin.Check(t.Context(), apitypes.CheckRequest{StoredExpectations: true})
		s.Must(err)
		return report.Results[0]
	}
	if result := stored(); result.Status != proof.Holds || result.Machines != 1 || result.File != "pci.yaml" {
		t.Errorf("at first: %+v", result)
	}

	// Somebody moves it, and an import sees that.
	s.Apply(fmt.Sprintf(cardEstate, "", "managed: ["+id+"]", "{name: "+name+", region: vc/dc, compute: two, tags: {tagplane.id: "+id+"}}"))
	if result := stored(); len(result.Counterexamples) != 1 || result.Counterexamples[0].Compute != "two" || result.Machines != 1 {
		t.Errorf("once it has moved: %+v", result)
	}

	// Another project's viewer learns nothing of it.
	sent := apitypes.File{Name: "db.yaml", Text: "resources: {db: {type: Cloud.Machine}}"}
	report, err := s.Client(s.Token("other", "viewer:hidden").Secret).Check(t.Context(), apitypes.CheckRequest{
		Sweep:        apitypes.Sweep{Templates: []apitypes.File{sent}},
		Expectations: &apitypes.File{Text: "expectations: [{name: a, always: {compute: [gone]}}]"},
	})
	s.Must(err)
	isOthers := func(x proof.Counterexample) bool { return x.Project != "hidden" }
	if result := report.Results[0]; result.Status != proof.Violated || report.Summary.Machines != 0 || slices.ContainsFunc(result.Counterexamples, isOthers) {
		t.Errorf("for a viewer: %+v", report)
	}
}
