package web_test

import (
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/base/grade"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/demo"
	"github.com/tagplane/tagplane/internal/server/web"
)

func TestASlipIsRedAndCanBeCorrected(t *testing.T) {
	v := stockedSite(t, web.Config{}).as("viewer:shop")
	const right = "inputs: {pci: {type: string, default: pci}}\n" + machine + "        - tag: '!pci'\n      tags: [{key: k, value: 'é${input.pci}'}]\n"
	v.post("/simulator", "text", right).has(200, "1 resource placed").graded(grade.Good)
	for written, slip := range map[string]string{"constraints:": "constrains:", "Cloud.Machine": "Cloud.Machin", "!pci": "!pic", "input.pci": "input.pcii"} {
		text := strings.Replace(right, written, slip, 1)
		page := v.post("/simulator", "text", text).has(200, "not as written", "did you mean").graded(grade.Bad)
		mended := v.post("/simulator", "text", text, "mend", page.one(`name="mend" value="([^"]*)"`)).graded(grade.Good)
		if got := mended.one(editorText); got != right {
			t.Errorf("correcting %s gives\n%s", slip, got)
		}
	}
	v.post("/simulator", "text", right, "mend", "1:1").has(409, "no longer applies")
}

func TestAWhatIfSaysWhatItLeftOut(t *testing.T) {
	s := emptySite(t, web.Config{})
	must(s.Apply(t.Context(), admin, apitypes.Application{Inventory: fleet(2)}))
	must(s.StoreTemplate(t.Context(), admin, "", "t", "resources: {web: {type: Cloud.Machine}}"))
	const whatIf = "/tag?tag=key1:v0&remove=1"
	s.as("viewer:*").get(whatIf).has(200, "Nothing breaks").graded(grade.Good)
	s.as("viewer:p").get(whatIf).has(200, "only the projects that you have a role in were tried: p").graded(grade.Caution)
}

func TestLintIsNarrowedAndOpensEachFindingAtItsLine(t *testing.T) {
	s := stockedSite(t, web.Config{})
	must(s.StoreTemplate(t.Context(), admin, "", "dangling.yaml", "# tagplane: projects research\n"+strings.Replace(machine, "env:prod", "env:dev", 1)+"      note: ${input.gone}\n"))
	v := s.as("admin")
	page := v.get("/lint?failing=1&rule=dangling-reference").has(200, `failed there is no input "gone"`).graded(grade.Bad).lacks("cell good", "<b>unplaceable")
	opened := v.get(page.one(`href="([^"]*)">Open in the simulator`)).has(200, "Project research").graded(grade.Bad)
	if line := opened.one(`data-region data-file="[^"]*" data-line="(\d*)"`); line != "10" {
		t.Errorf("it opens at line %q", line)
	}
	v.get("/lint?template=three-tier.yaml").graded(grade.Bad).lacks("template=dangling")
}

func TestATagsPageListsAllWhoUseIt(t *testing.T) {
	s := stockedSite(t, web.Config{})
	v := s.as("admin")
	v.get("/tag?tag=env:prod").has(200, "rule monitoring.yaml")
	v.get("/tag?tag=pci").has(200, "expectation web servers stay off the audited hosts")
	s.as("viewer:*").get("/tag?tag=pci").lacks("audited hosts")
	v.get("/tags?q=rack:*").has(200, "rack:* 3 computes")
	v.get("/tag?tag=site").has(200, "Offered by 2 zones")
}

func TestDeploymentsAreFoundAndTheirDriftIsShown(t *testing.T) {
	s := stockedSite(t, web.Config{})
	if err := demo.Populate(t.Context(), s.Service); err != nil {
		t.Fatal(err)
	}
	v := s.as("admin")
	const names = `href="/deployments/[^"]*">([^<]*)`
	for query, want := range map[string]string{"": "notebook status-page storefront", "name=O": "notebook storefront", "name=%25": "", "name=s_o": ""} {
		if got := strings.Join(v.get("/deployments?"+query).all(names), " "); got != want {
			t.Errorf("%q finds %q", query, got)
		}
	}
	addressOf := func(name string) string { return v.get("/deployments?name=" + name).one(`href="(/deployments/[^"]*)"`) }
	v.get(addressOf("storefront")).has(200, "storefront ready").lacks("in the cloud")
	v.applied("owner: o\nrules: [{account: aws, select: {types: [vm]}, set: {cost-center: '1'}, overwrite: true}]", "finished")
	v.get(addressOf("status-page")).has(200, "ready, but see 1 resource", "changed in the cloud cost-center:4200 → cost-center:1")

	reserved := addressOf("notebook")
	v.get(reserved).has(200, "No machine is touched").lacks("machines are removed")
	v.post(reserved+"/delete", "confirm", "notebook")
	v.awaiting(reserved, "notebook deleted").lacks("Lease ends")
}

func TestARefusedSignInIsAudited(t *testing.T) {
	s := emptySite(t, web.Config{})
	s.stranger().post("/sign-in", "token", "a-guess").has(401)
	s.as("admin").get("/audit").has(200, "session.refuse 127.0.0.1", "not one that this server knows").lacks("a-guess")
}

func TestExpectations(t *testing.T) {
	s := stockedSite(t, web.Config{})
	v := s.as("admin")
	page := v.get("/expectations").has(200, "violated web servers stay off", "holds database nodes share no rack").graded(grade.Bad)
	v.get(page.one(`href="([^"]*)">Open in the simulator`)).has(200, "Project shop")

	viewer := s.as("viewer:shop")
	viewer.get("/expectations").has(200, "only administrators see them").lacks("audited")
	viewer.get("/expectations?text=expectations%3A+[{name%3A+n,+for%3A+{tags%3A+[none]},+apart%3A+{}}]").graded(grade.Caution)
	viewer.get("/expectations?text=expectations%3A+[").has(200, "expectations.yaml:").graded(grade.Bad)
}

func TestCapacity(t *testing.T) {
	s := stockedSite(t, web.Config{})
	if err := demo.Populate(t.Context(), s.Service); err != nil {
		t.Fatal(err)
	}
	v := s.as("admin")
	page := v.get("/capacity").has(200, "could not be lost", "150 of 768").graded(grade.Bad)
	v.get(page.one(`href="([^"]*)" aria-label="Plan to drain legacy-1"`)).has(200, "a place for 2 machines", "ledger-1 shop london / gold-1 move to nvme-london", "10 → 0").graded(grade.Good)
	v.get("/capacity/drain?compute=gold-1").has(200, "Nowhere to go", "Not planned for").graded(grade.Bad)
	v.get("/capacity/drain?compute=gold-3").has(400, "did you mean")
	v.get("/capacity?spare=x").has(200, "whole number", "not checked")
	v.get("/capacity/fit?template=database.yaml&project=shop").has(200, "There is room for 7 more").graded(grade.Good)
	v.get("/capacity/fit?template=unplaceable.yaml&project=shop").has(200, "no room for another").graded(grade.Bad)
	v.get("/capacity/fit?template=three-tier.yaml&input.webServers=9").has(200, "must be from 1 to 6").graded(grade.Bad)
}

func TestCompliance(t *testing.T) {
	s := stockedSite(t, web.Config{})
	v := s.as("admin")
	page := v.get("/compliance").has(200, "3 of 6 resources compliant", "By project", "By key", "CostCenter", "legacy-erp").graded(grade.Bad)
	rows := v.get(page.one(`id="download" class="button" href="([^"]*)"`)).has(200, "azure,vm,trial-2,trial-2,research,non-compliant,,cost-center:tbd")
	if kind := rows.header.Get("Content-Type"); !strings.HasPrefix(kind, "text/csv") {
		t.Errorf("the rows are %s", kind)
	}
	s.as("viewer:shop").get("/compliance.csv").has(200, "billing-1").lacks("trial", "legacy-erp")
}
