package web_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/demo"
	"github.com/tagplane/tagplane/internal/server/web"
)

// crawl follows every link from the front page, and returns what it read.
func crawl(v *visitor) (pages []answer) {
	v.Helper()
	for queue, i := []string{"/"}, 0; i < len(queue); i++ {
		page := v.get(queue[i]).has(200)
		for _, link := range page.all(`(?:href|src)="(/[^"#]*)`) {
			if !slices.Contains(queue, link) {
				queue = append(queue, link)
			}
		}
		if !strings.HasPrefix(page.address, "/static/") && !strings.HasPrefix(page.address, "/compliance.csv") {
			pages = append(pages, page)
		}
	}
	return pages
}

func TestUsersTextStaysTextOnEveryPage(t *testing.T) {
	t.Parallel()
	s := emptySite(t, web.Config{})
	hostile := strings.NewReplacer("EVIL", `"><script>x&y#%`).Replace
	must(s.Apply(t.Context(), admin, apitypes.Application{Inventory: apitypes.Inventory{Files: []apitypes.File{{Name: hostile("EVIL.yaml"), Text: hostile(`
accounts: [{name: 'aEVIL', type: vsphere, regions: [r]}, {name: 'kEVIL', type: kubernetes}]
computes: [{name: 'cEVIL', region: 'aEVIL/r', tags: ['kEVIL:vEVIL'], externalTags: ['eEVIL']}]
zones: [{name: 'zEVIL', region: 'aEVIL/r'}]
projects: [{name: 'pEVIL', zones: ['zEVIL']}]
taxonomy: [{name: 'kEVIL', description: 'dEVIL', values: ['vEVIL']}]`)}}}}))
	text := hostile(`
inputs: {v: {title: 'tEVIL', enum: ['vEVIL', 'wEVIL'], default: 'vEVIL'}}
resources:
  'rEVIL': {type: Cloud.Machine, properties: {constraints: [{tag: 'kEVIL:${input.v}'}], tags: [{key: 'mEVIL', value: 'nEVIL'}]}}
  other: {type: 'EVIL'}`)
	must(s.StoreTemplate(t.Context(), admin, "", hostile("tEVIL"), text))
	v := s.as("admin")
	v.post("/deployments", "text", text, "name", "one", "reserve", "1").has(200, hostile("mEVIL:nEVIL"))

	var seen []string
	for _, page := range crawl(v) {
		page.lacks("<script>", " style=", "<style", "ZgotmplZ", "http://", "https://")
		if policy := page.header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe-") {
			t.Errorf("%s has the policy %q", page.address, policy)
		}
		if strings.Contains(page.text(), hostile("EVIL")) {
			seen = append(seen, page.one(`data-page="([^"]*)"`))
		}
	}
	slices.Sort(seen)
	if got := strings.Join(slices.Compact(seen), " "); got != "audit capacity compliance deployment deployments drain estate fit lint node nodes simulator tag tags taxonomy" {
		t.Errorf("the text was shown on: %s", got)
	}
}

func TestAVisitorSeesOnlyTheirProjects(t *testing.T) {
	s := stockedSite(t, web.Config{})
	if err := demo.Populate(t.Context(), s.Service); err != nil {
		t.Fatal(err)
	}
	root := s.as("admin")
	root.get("/lint").has(200, "research") // what is kept for one role must not reach another
	root.get("/tags").has(200, "cloud:aws")
	theirs := root.get("/deployments?project=shop").one(`href="(/deployments/[^"]*)"`)

	v := s.as("viewer:payments")
	for _, page := range crawl(v) {
		page.lacks("research", "storefront", "lab-gpu", "aws-london", "eu-west-2")
	}
	v.get("/estate").has(200, "3 computes", "gold-1 vcenter/london london 113")
	v.get(theirs).has(404)
	v.post(theirs+"/delete", "confirm", "storefront").has(404)
	for _, address := range []string{"/plans", "/runs/1", "/nodes", "/node?cluster=edge&name=gpu-1"} {
		v.get(address).has(403, "only an administrator")
	}
	viewer := s.as("viewer:shop")
	viewer.get(theirs).has(200).lacks("Change tags", "Extend the lease", "Delete")
	viewer.post(theirs+"/tags", "key", "a").has(403)
}

func TestTheLifeOfADeployment(t *testing.T) {
	v := stockedSite(t, web.Config{}).as("member:shop")
	at := v.post("/deployments", "text", machine, "name", "one").address
	v.awaiting(at, "one ready").has(200, "Chosen: london", "90 days at a time")
	v.post(at+"/tags", "key", "team", "value", "web").has(200, "team:web")
	v.post(at+"/tags", "key", "team", "remove", "1").has(200).lacks("team:web user")
	v.post(at+"/tags", "key", "tagplane.id", "value", "mine").has(400, "What you typed", "mine")
	if got := v.post(at+"/tags", "key", "long", "value", strings.Repeat("x", 300)).has(200, "not every cloud takes them").one(pageLink); got != at {
		t.Errorf("after a warning, the page is at %s", got)
	}
	v.post(at+"/lease", "days", "-1").has(400, "whole number")
	v.post(at+"/lease", "days", "10").has(422, "90 days at a time")
	v.ahead.Store(int64(time.Hour))
	v.post(at+"/lease", "days", "").has(200)
	v.post(at+"/delete", "confirm", "two").has(400, "nothing was deleted")
	v.post(at+"/delete", "confirm", "one").has(200)
	v.awaiting(at, "one deleted")
	v.get("/audit?action=deployment.extend").has(200, "someone deployment.extend shop / one")
}

func TestEveryLintCellOpensWhatItFound(t *testing.T) {
	v := stockedSite(t, web.Config{}).as("viewer:*")
	grid := v.get("/lint").has(200)
	for tone, want := range map[string]string{"bad": "cannot be placed", "good": "placed in"} {
		cells := grid.all(`class="cell ` + tone + `" href="([^"]*)"`)
		for _, cell := range cells {
			v.get(cell).has(200, want)
		}
		if cells == nil {
			t.Errorf("no cell is %s", tone)
		}
	}
	v.get("/tag?tag=pci&remove=1").has(200, "If pci were removed", "broken", "three-tier.yaml")
	v.get("/tag?tag=nothing&rename=other").has(200, "This cannot be tried")
	v.get("/tags?only=wanting").has(200, "env:prd").lacks("env:prod")
}

func TestATagsPageFindsEveryTagThatLinksToIt(t *testing.T) {
	t.Parallel()
	s, inventory := emptySite(t, web.Config{}), fleet(60)
	inventory.Files = append(inventory.Files, apitypes.File{Name: "more.yaml", Text: `computes: [{name: c0, region: vc/r0, externalTags: {"eks:cluster": a}}]`})
	must(s.Apply(t.Context(), admin, apitypes.Application{Inventory: inventory}))
	v := s.as("admin")
	v.get(v.get("/tags?q=eks").one(`class="chip" href="([^"]*)"`)).has(200, "Offered by 1 compute")
	v.get(v.get("/tag?tag=serial").has(200, "and 10 more").one(`href="(/tags\?[^"]*)"`)).has(200, "1 to 50 of 60")
}

func TestWhatIsPastedReadsLikeAFile(t *testing.T) {
	s := stockedSite(t, web.Config{})
	if err := demo.Populate(t.Context(), s.Service); err != nil {
		t.Fatal(err)
	}
	v := s.as("admin")
	pasted := func(text string) string { return "\uFEFF\r\n---\r\n" + strings.ReplaceAll(text, "\n", "  \r\n") }
	v.post("/simulator", "project", "shop", "text", pasted(machine)).has(200, "1 resource placed")
	v.post("/plans", "text", pasted("owner: o\nrules:\n- {account: aws, select: {types: [VM]}, set: {a: b}}\n")).has(200, "1 to add")
	shoot := pasted("kind: Shoot\nstatus: {technicalID: id}\nspec: {provider: {workers: []}}\n")
	v.post("/plans", "text", shoot).has(400, "name its Azure account")
	account := v.get("/plans").one(`name="account">.*?<option value="([^"]+)"`)
	v.post("/plans", "text", shoot, "account", account).has(200, "Plan for gardener/id")
}

func TestTheGridIsPagedByProject(t *testing.T) {
	t.Parallel()
	s, inventory := emptySite(t, web.Config{}), fleet(1)
	projects := "projects:\n"
	for i := range 60 {
		projects += fmt.Sprintf("  - {name: q%02d, zones: [z%d]}\n", i, 59-i)
	}
	inventory.Files = append(inventory.Files, apitypes.File{Name: "projects.yaml", Text: projects})
	must(s.Apply(t.Context(), admin, apitypes.Application{Inventory: inventory}))
	must(s.StoreTemplate(t.Context(), admin, "", "t", "resources: {web: {type: Cloud.Machine}}"))
	page := s.as("admin").get("/lint?projects=2").has(200, "51 to 61 of 61 projects")
	if placed := page.all(`class="cell (?:good|caution)" href="[^"]*project=(\w+)`); !slices.Equal(placed, []string{"q59"}) {
		t.Errorf("it is placed in %q", placed)
	}
}

func TestAPlanThatHasGoneStaleIsRefused(t *testing.T) {
	s := stockedSite(t, web.Config{})
	if err := demo.Populate(t.Context(), s.Service); err != nil {
		t.Fatal(err)
	}
	v := s.as("admin")
	v.post("/plans", "text", "owner: [mine").has(400, "rules.yaml:", "owner: [mine")
	const id = `name="plan" value="([^"]*)"`
	first := v.post("/plans", "rules", "monitoring.yaml").has(200, "1 to add").one(id)
	rival := v.post("/plans", "text", "owner: rival\nrules: [{name: r, account: aws, select: {types: [vm]}, set: {alerts: mail}}]").one(id)
	v.awaiting(v.post("/runs", "plan", rival).has(200, "Run 2").address, "1 applied")
	v.post("/runs", "plan", first).has(409, "Make the plan again")
	v.post("/plans", "rules", "monitoring.yaml").has(200, "Conflicts")
	v.post("/runs", "plan", v.post("/plans", "undo", "2").has(200, "1 to remove").one(id)).has(200, "Run 3", "Undoes run 2")
}

func TestEmptyStatesSayWhatToDo(t *testing.T) {
	t.Parallel()
	s := emptySite(t, web.Config{})
	v := s.as("admin")
	for _, address := range []string{"/", "/estate", "/tags", "/lint", "/nodes"} {
		v.get(address).has(200, "tagplane apply -i")
	}
	must(s.Apply(t.Context(), admin, apitypes.Application{Inventory: fleet(120)}))
	for address, want := range map[string]string{
		"/simulator": "Paste a template", "/lint": "has no templates", "/nodes": "has no cluster", "/tags/taxonomy": "has no taxonomy",
		"/plans": "No plan has been applied", "/estate?tags=none": "Nothing matches", "/estate?tags=%22a": "closing quote",
		"/estate?page=-4": "1 to 50 of 120", "/estate?page=99999999999999999999": "101 to 120 of 120", "/estate?page=2&tags=!serial:s0": "51 to 100 of 119",
	} {
		v.get(address).has(200, want)
	}
	for _, address := range []string{"/nowhere", "/runs/x", "/runs/7", "/plans/x", "/deployments/x", "/simulator?template=x", "/node?cluster=x"} {
		v.get(address).has(404, "Check the address")
	}
}

func TestSlowWorkGoesOnBetweenRequests(t *testing.T) {
	s := stockedSite(t, web.Config{Patience: 5 * time.Millisecond})
	v := s.as("admin")
	v.awaiting("/lint", "in 4 templates").lacks("data-refresh")
	must(s.StoreTemplate(t.Context(), admin, "", "new.yaml", machine))
	v.awaiting("/lint", "in 5 templates")
}

// fleet is an inventory in which each compute has 19 shared tags and one of its own.
func fleet(computes int) apitypes.Inventory {
	const zones = 100
	list := func(n int, item func(int) string) string {
		items := make([]string, n)
		for i := range items {
			items[i] = item(i)
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	each := func(format string) string { return list(zones, func(z int) string { return fmt.Sprintf(format, z) }) }
	compute := func(i int) string {
		tags := list(20, func(key int) string {
			if key == 0 {
				return fmt.Sprintf(`"serial:s%d"`, i)
			}
			return fmt.Sprintf(`"key%d:v%d"`, key, i/zones%(key+1))
		})
		return fmt.Sprintf(`{"name":"c%d","region":"vc/r%d","tags":%s,"capacity":{"cpu":64,"memoryMB":262144},"used":{"cpu":%d}}`, i, i%zones, tags, i%60)
	}
	text := fmt.Sprintf(`{"accounts":[{"name":"vc","type":"vsphere","regions":%s}],"zones":%s,"projects":[{"name":"p","zones":%s}],"computes":%s}`,
		each(`"r%d"`), each(`{"name":"z%[1]d","region":"vc/r%[1]d"}`), each(`"z%d"`), list(computes, compute))
	return apitypes.Inventory{Files: []apitypes.File{{Name: "fleet.json", Text: text}}}
}
