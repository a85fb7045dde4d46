//go:build e2e

package web_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/provider/aria/ariatest"
	sample "github.com/tagplane/tagplane/internal/server/demo"
)

const machine = `inputs: {pci: {type: string, default: pci}}
resources:
  web:
    type: Cloud.Machine
    properties:
      flavor: small
      image: ubuntu
      constraints:
        - tag: env:prod
        - tag: '!pci'
      note: ${input.pci}
`

// neverFalselyGreen goes through what has failed, or was not checked, on a server of its own.
func neverFalselyGreen(b browser, s *site) {
	must(sample.Stock(b.Context(), s.Service))
	if err := sample.Populate(b.Context(), s.Service); err != nil {
		b.Fatal(err)
	}
	b.step("a viewer's what-if", func(b browser) {
		s.signIn(b, "viewer:payments")
		b.open(s.url + "/tag?tag=rack:a4&rename=rack:a5")
		b.sees(".verdict.caution", "Nothing breaks")
		b.sees(".doubt", "only the projects that you have a role in were tried: payments")
		b.look("what-if-partial")
	})
	s.signIn(b, "admin")
	b.step("slips", func(b browser) { slips(b, s) })
	b.step("a dangling reference and a broken template", func(b browser) { brokenTemplates(b, s) })
	b.step("tag runs", func(b browser) { runs(b, s) })
	b.step("scheduled rules", func(b browser) { scheduledRules(b, s) })
	b.step("nodes", func(b browser) {
		b.open(s.url + "/nodes?unwell=1")
		b.sees("tr:has(td.wide .badge.bad)", "NotReady: container runtime network not ready")
		b.sees("tr:has(td.wide .badge.caution)", "88% full")
	})
	b.step("drift", func(b browser) {
		plan(b, s, "owner: drift\nrules: [{account: vcenter, select: {types: [vm]}, set: {cost-center: '1'}, overwrite: true}]")
		apply(b, "good", "finished")
		b.open(s.url + "/deployments?name=front")
		b.click("tbody a")
		b.sees("#heading .caution", "but see 4 resources")
		b.sees(".drift", "changed in the cloud cost-center:4200 → cost-center:1")
		b.look("deployment-drift")
	})
}

func slips(b browser, s *site) {
	b.open(s.url + "/simulator?template=&project=shop")
	for _, slip := range [][2]string{{"constraints:", "constrains:"}, {"Cloud.Machine", "Cloud.Machin"}, {"input.pci", "input.pcii"}, {"!pci", "!pic"}} {
		b.set("#text", strings.Replace(machine, slip[0], slip[1], 1))
		b.sees("#answer .verdict.bad", "not as written")
		b.until(`document.querySelector(".flagged.bad").textContent.includes("` + slip[1] + `")`)
		if slip[0] == "!pci" {
			b.look("simulator-slip")
		}
		b.click("button[name=mend]")
		b.sees("#answer .verdict.good", "1 resource placed")
	}
	b.open(s.url + "/simulator?template=database.yaml&project=shop")
	b.sees("#answer .facts", "nvme-london")
	b.sees("#answer .constraints", "apart(")
	b.look("simulator-apart")
}

func brokenTemplates(b browser, s *site) {
	must(s.StoreTemplate(b.Context(), admin, "", "dangling.yaml", strings.Replace(machine, "input.pci", "input.gone", 1)))
	b.open(s.url + "/lint?failing=1&template=dangling.yaml&rule=dangling-reference")
	b.sees(".cell.bad", "there is no input")
	b.until(`!document.querySelector(".cell.good")`)
	b.look("lint-narrowed")
	b.click("#findings a")
	b.sees(".flagged", "input.gone")

	// It is stored while it can be read, and needs a value that nothing gives.
	must(s.StoreTemplate(b.Context(), admin, "", "open.yaml", "inputs: {rack: {type: string}}\nresources: {web: {type: Cloud.Machine, properties: {constraints: [{tag: '${to_lower(substring(input.rack, 3))}'}]}}}"))
	b.open(s.url + "/tag?tag=site:leeds&rename=site:york")
	b.sees(".verdict:not(.good)", "This does not cover")
	b.sees(".doubt", "open.yaml")
}

func plan(b browser, s *site, rules string) {
	b.open(s.url + "/plans")
	b.click("details summary")
	b.set("[name=text]", rules)
	b.click("details button")
	b.sees("h1", "Plan for")
}

func apply(b browser, tone, ending string) {
	b.click("#apply")
	b.sees("h1 + span .badge."+tone, ending)
}

func runs(b browser, s *site) {
	const billing = "{account: azure, select: {types: [vm], tags: ['tagplane.project:shop']}, "
	plan(b, s, "owner: locked\nrules: [{account: azure, select: {types: [vm], tags: ['!tagplane.project:shop', 'env:prod']}, set: {a: b}}]")
	apply(b, "bad", "failed")
	b.sees("tbody tr:first-child", "a lock on the resource")
	b.look("run-failed")

	s.unreadable.Store(true)
	plan(b, s, "owner: unread\nrules: ["+billing+"set: {cost-center: '1', u: v}}, {account: aws, select: {types: [vm]}, set: {u: v}}]")
	b.sees(".verdict.bad", "It is incomplete")
	b.look("plan-incomplete")
	apply(b, "bad", "failed")
	b.sees(".trouble", "the key has expired")
	b.sees(".doubt", "Conflicts")
	s.unreadable.Store(false)

	plan(b, s, "owner: job\nrules: ["+billing+"set: {c: d}}]")
	s.writing.Lock()
	apply(b, "busy", "running")
	b.sees("label", "0 of 2 resources done")
	b.look("run-running")
	job := b.eval("location.href")
	b.open(s.url + "/deployments")
	s.writing.Unlock()
	b.open(job)
	b.sees("h1 + span .badge.good", "finished")

	plan(b, s, "owner: job\nrules: [{account: azure, select: {types: [vm], tags: ['tagplane.project:shop', 'env:prod']}, set: {c: e}}, {account: azure, select: {tags: ['env:production']}, set: {c: d}}]")
	apply(b, "good", "finished")
	b.open(job)
	b.click("#undo")
	b.sees("h1", "Plan to undo")
	apply(b, "caution", "incomplete")
	b.open(job)
	b.sees(".facts", "Not fully undone by")
	b.open(s.url + "/audit")
	b.sees("td.bad", "run 2 failed")
	b.sees("td.caution", "incomplete")
	b.look("audit-runs")
}

func scheduledRules(b browser, s *site) {
	for name, rule := range map[string]string{"idle": "tags: [none]", "refused": "types: [vm]"} {
		text := "owner: " + name + "\nrules: [{account: azure, select: {" + rule + "}, set: {" + name + ": x}}]"
		must(s.StoreRules(b.Context(), admin, name+".yaml", apitypes.RulesSpec{Text: text, Enforce: true}))
	}
	s.ahead.Add(int64(61 * time.Minute))
	for deadline := time.Now().Add(patience); must(s.Rules(b.Context(), admin, "refused.yaml")).CheckedAt.IsZero() ||
		must(s.Rules(b.Context(), admin, "idle.yaml")).CheckedAt.IsZero(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatal("the schedule did not run")
		}
	}
	b.open(s.url + "/plans")
	b.sees(".cell.caution", "nothing was changed")
	b.sees(".cell.bad", "failed: vm legacy-erp")
	b.look("plans-scheduled")
}

// imported opens the pages on what an import of Aria writes.
func imported(b browser, s *site) {
	aria, folder := ariatest.Serve(b.T, ariatest.Shop(ariatest.VCenter{Clusters: [2]string{"domain-c1", "domain-c2"}}), ariatest.Habits{VCF9: true}), b.TempDir()
	b.Setenv("TAGPLANE_ARIA_URL", aria.URL)
	b.Setenv("TAGPLANE_ARIA_ORG", ariatest.Org)
	b.Setenv("TAGPLANE_ARIA_TOKEN", ariatest.RefreshToken)
	file := filepath.Join(folder, "aria.yaml")
	if code := tagplane(b.Context(), io.Discard, "import", "aria", "--ca-file", aria.CAFile, "--out", file, "--templates", filepath.Join(folder, "templates")); code != 0 {
		b.Fatalf("the import exited with %d", code)
	}
	files := []apitypes.File{{Name: "aria.yaml", Text: string(must(os.ReadFile(file)))}, {Name: "more.yaml", Text: "notImported: [loadBalancers]\ntaxonomy: [{name: owner, requiredOn: [resources]}]"}}
	must(s.Apply(b.Context(), admin, apitypes.Application{Inventory: apitypes.Inventory{Files: files}}))
	for _, path := range must(filepath.Glob(filepath.Join(folder, "templates", "*.yaml"))) {
		must(s.StoreTemplate(b.Context(), admin, "", filepath.Base(path), string(must(os.ReadFile(path)))))
	}
	must(s.StoreExpectations(b.Context(), admin, "pci.yaml", "expectations: [{name: all is audited, always: {compute: [pci]}}]"))
	s.signIn(b, "admin")

	b.open(s.url + "/simulator?template=")
	b.set("#text", "resources:\n  front:\n    type: Cloud.LoadBalancer\n    properties: {constraints: [{tag: 'size:large'}]}\n")
	b.sees("#answer .verdict.caution", "not fully checked")
	b.sees(".doubt", "loadBalancers")
	b.sees(".constraints .badge.caution", "unchecked")
	b.look("simulator-not-checked")
	for _, page := range []struct{ name, address, selector, text string }{
		{"expectations", "/expectations", ".verdict.bad", "1 violated"},
		{"capacity", "/capacity", "tbody .badge:not(.good, .busy)", "not"},
		{"compliance", "/compliance?source=inventory", ".verdict.bad", "of 3 resources compliant"},
		{"lint", "/lint", ".grid", "db.yaml"},
	} {
		b.open(s.url + page.address)
		b.sees(page.selector, page.text)
		b.look("imported-" + page.name)
	}
}

// lostServer leaves a page that looks again by itself without its server.
func lostServer(b browser, s *site) {
	s.signIn(b, "admin")
	plan(b, s, "owner: last\nrules: [{account: azure, select: {tags: ['env:dev']}, set: {last: x}}]")
	s.writing.Lock()
	defer s.writing.Unlock()
	apply(b, "busy", "running")
	s.server.CloseClientConnections()
	s.server.Close()
	b.sees("#alerts", "this page may be out of date")
}
