//go:build e2e

package web_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const hostile = `<script>alert(1)</script>`

// TestPages is one visit to the demo, in which each step goes on from the last.
func TestPages(t *testing.T) {
	b := startBrowser(t)
	d := startDemo(t)

	b.step("sign in", func(b browser) { signIn(b, d) })
	if t.Failed() {
		return // or each later step would wait in vain
	}
	b.step("break, fix and deploy", func(b browser) { breakFixAndDeploy(b, d) })
	b.step("share an edited template", func(b browser) { share(b, d) }, "status of 401")
	b.step("follow a lint cell", func(b browser) { followLint(b, d) })
	b.step("filter the estate and ask a what-if", func(b browser) { whatIf(b, d) })
	b.step("apply and undo a tag plan", func(b browser) { applyAndUndo(b, d) })
	b.step("the other pages", func(b browser) { tour(b, d) })
	b.step("expectations, capacity and compliance", func(b browser) { newPages(b, d) })
	b.step("reports without a server", reports)
	b.step("failures lose nothing", func(b browser) { failures(b, d) }, "Failed to load resource")

	s := startSite(t)
	neverFalselyGreen(b, s)
	b.step("an imported inventory", func(b browser) { imported(b, startSite(b.T)) })
	b.step("a lost server", func(b browser) { lostServer(b, s) }, "Failed to load resource")
}

func signIn(b browser, d demo) {
	b.open(d.link)
	b.sees("#answer", "8 resources placed in london")
	b.fill(`[name="input.env"]`, "d")
	b.sees("#answer", "Ranked by priority")
	b.eval("document.activeElement.blur()")
	b.look("simulator")
	b.click(".who button")
	b.sees("h1", "Sign in")

	b.open(d.url + "/estate?tags=pci")
	b.look("sign-in")
	b.fill("[name=token]", d.token+kb.Enter)
	b.sees("#answer", "1 compute")
}

func breakFixAndDeploy(b browser, d demo) {
	b.open(d.url + "/simulator?template=three-tier.yaml&project=shop")
	b.fill(`[name="secret.dbPassword"]`, "hunter2-secret")
	b.fill(`[name="input.webServers"]`, "3-")
	b.sees(".fault", "must be a whole number")
	b.fill(`[name="input.webServers"]`, kb.Backspace)
	b.sees("#answer", "9 resources placed")

	b.retype("Cloud.Volume", "[")
	b.sees("#answer", "to mend")
	b.look("simulator-mistake")
	b.retype("type: [", "type: Cloud.Volume")
	b.retype("tier:back", "tier:bacck")
	b.sees("#answer", `"tier:bacck"; did you mean "tier:back"`)
	b.sees("#answer .badge", "held back")
	b.click("#answer button.place")
	if got := b.eval(`text.value.slice(text.selectionStart, text.selectionEnd) + " " + document.querySelector(".flagged").textContent.trim()`); got != "tier:bacck - tag: tier:bacck" {
		b.Errorf("the error points at %q", got)
	}
	b.look("simulator-failed")

	b.click("button[name=fix]")
	b.sees("#answer", "9 resources placed")
	b.until(`text.value.includes("tier:back") && !text.value.includes("bacck")`)
	b.click("button[name=undo]")
	b.until(`text.value.includes("tier:bacck")`)
	b.click(".fixes li:last-child button")
	b.sees("#answer", `Template changed: change "tier:bacck" to "tier:back"`)

	b.retype("capacityGb: 200", "capacityGb: 200\r      tags: [{key: note, value: "+hostile+"}]")
	b.sees("#answer .chip", "note:"+hostile)
	if address := b.eval("location.href + JSON.stringify(history.state)"); strings.Contains(address, "hunter2") || !strings.Contains(address, "input.webServers=3") {
		b.Errorf("the address is %s", address)
	}

	b.fill("[name=name]", "checkout")
	b.click("#deploy")
	b.sees("#heading", "checkout")
	b.sees("#heading", "ready")
	b.sees("#progress .chip", "note:"+hostile)
	b.sees("main", "Chosen: london")
	b.fill("[name=key]", "team")
	b.fill("[name=value]", "web"+kb.Enter)
	b.sees("#progress .chip", "team:web")
	b.until(`document.querySelectorAll("body script").length == 0`)
	b.look("deployment")
}

func share(b browser, d demo) {
	b.open(d.url + "/simulator?template=&project=shop")
	b.look("simulator-empty")
	b.open(d.url + "/simulator?template=multi-cloud.yaml&project=shop&input.cloud=AWS")
	b.retype("  web:", "  café:")
	b.sees("#answer", "Zones for café")
	b.do(chromedp.Reload())
	b.sees("#answer", "Zones for café")

	const watchClipboard = `navigator.clipboard.writeText = async (link) => { window.copied = link }`
	b.eval(watchClipboard)
	b.click("#share")
	b.sees("#shared", "Link copied")
	link := b.eval("window.copied")
	b.click(".who button")
	b.sees("h1", "Sign in")
	b.open(link)
	b.fill("[name=token]", "mistyped"+kb.Enter)
	b.sees("#alerts", "not one that this server knows")
	b.fill("[name=token]", d.token+kb.Enter)
	b.sees("#answer", "Zones for café")
	b.sees("#answer", "placed in aws-london")
	b.until(`document.querySelector('[name="input.cloud"]').value == "AWS"`)

	// The link opens in a tab that is at its address already.
	b.retype("  café:", "  other:")
	b.sees("#answer", "Zones for other")
	_, fragment, _ := strings.Cut(link, "#")
	b.eval("location.hash = " + strconv.Quote(fragment))
	b.sees("#answer", "Zones for café")

	// Pressed before the answer to the last change has come.
	b.eval(watchClipboard)
	b.eval(`(document.querySelector("[name=name]").value = "pending", share.click())`)
	b.until(`window.copied.includes("name=pending")`)
	b.eval(`(text.value += "\n      password: hunter2\n", share.click())`)
	b.sees("#shared", "may hold a password")
}

func followLint(b browser, d demo) {
	b.open(d.url + "/lint")
	b.sees(".grid", "failed")
	b.look("lint")
	b.click(`a.cell.bad[href*="multi-cloud"][href*="project=research"]`)
	b.sees("#answer", "web cannot be placed")
	b.until(`document.querySelector("[name=project]").value == "research"`)
}

func whatIf(b browser, d demo) {
	b.open(d.url + "/estate")
	b.look("estate")
	b.fill("#tags", "site:london ssd !pci")
	b.until(`location.search.includes("pci") && document.querySelectorAll("tbody tr").length == 1`)
	b.sees("tbody", "gold-2")
	b.sees(".chip.inherited", "site:london zone london")
	b.sees(".chip", "rack:b1 external")
	b.click(`a.chip[href*="env"]`)
	b.sees("#users", "three-tier.yaml")
	b.click("#remove")
	b.sees("#answer", "broken")
	b.look("what-if")
	b.fill("#rename", "env:live"+kb.Enter)
	b.sees("#answer", "renamed to env:live")
}

func applyAndUndo(b browser, d demo) {
	b.open(d.url + "/plans")
	b.look("plans")
	b.click(`[value="monitoring.yaml"]`)
	b.sees(".verdict", "1 to add")
	b.look("plan")
	b.click("#apply")
	b.sees("h1", "Run 2")
	b.look("run")
	b.click("#undo")
	b.sees("h1", "Plan to undo run 2")
	b.click("#apply")
	b.sees("h1", "Run 3")
	b.sees("tbody", "pager")
}

func tour(b browser, d demo) {
	for _, page := range []struct{ name, address, text string }{
		{"zones", "/estate?view=zones", "aws-london"},
		{"accounts", "/estate?view=accounts", "vcenter"},
		{"tags", "/tags", "env:prd"},
		{"taxonomy", "/tags/taxonomy", "Who pays"},
		{"deployments", "/deployments", "storefront"},
		{"nodes", "/nodes", "SMART"},
		{"node", "/node?cluster=edge&name=worker-2", "/dev/nvme1"},
		{"node-not-ready", "/node?cluster=edge&name=worker-3", "cni plugin not initialized"},
		{"audit", "/audit", "deployment.create"},
	} {
		b.open(d.url + page.address)
		b.sees("main", page.text)
		b.look(page.name)
	}
}

func newPages(b browser, d demo) {
	b.open(d.url + "/expectations")
	b.sees(".verdict.bad", "2 of 3 expectations proved")
	b.look("expectations")
	b.click(".problems a")
	b.sees(".flagged", "web")

	b.click(`nav a[href="/capacity"]`)
	b.sees(".verdict.bad", "could not be lost")
	b.look("capacity")
	b.click(`a[href*="legacy-1"]`)
	b.sees(".verdict.good", "There is a place for 2 machines")
	b.until(`document.querySelectorAll(".bar .leaving").length == 2`)
	b.look("drain")
	b.open(d.url + "/capacity/drain?compute=gold-1")
	b.sees(".verdict.bad", "There is no place")
	b.look("drain-stuck")
	b.open(d.url + "/capacity/fit?project=shop")
	b.set("[name=template]", "three-tier.yaml")
	b.sees("#inputs", "Web servers")
	b.sees(".verdict.good", "There is room for")
	b.look("fit")

	b.click(`nav a[href="/compliance"]`)
	b.sees(".verdict.bad", "resources compliant")
	b.sees(".chip", "CostCenter")
	b.look("compliance")
	b.eval(`void fetch(download.href).then((r) => r.text()).then((rows) => { window.rows = rows })`)
	b.until(`window.rows.includes("trial-2,research,non-compliant")`)
}

func reports(b browser) {
	const inventory, templates = "../../examples/inventory", "../../examples/templates"
	for _, args := range [][]string{
		{"simulate", templates + "/unplaceable.yaml", "-i", inventory},
		{"lint", templates, "-i", inventory},
		{"impact", templates, "--from", inventory, "--remove-tag", "pci"},
	} {
		var report bytes.Buffer
		tagplane(b.Context(), &report, append(args, "-o", "html")...)
		file := filepath.Join(b.TempDir(), "report.html")
		if err := os.WriteFile(file, report.Bytes(), 0o600); err != nil {
			b.Fatal(err)
		}
		b.open("file://" + file)
		// The policy lets the stylesheet in only if its hash is right.
		b.until(`getComputedStyle(document.querySelector(".verdict.bad")).position == "relative"`)
		b.look("report-" + args[0])
	}
}

func failures(b browser, d demo) {
	b.open(d.url + "/nowhere")
	b.look("not-found")
	b.open(d.url + "/simulator?template=three-tier.yaml&project=shop")
	b.retype("# Web", "# Mine")
	b.fill(`[name="secret.dbPassword"]`, "hunter2-secret")
	b.fill("[name=name]", "storefront")
	b.until(`location.search.includes("storefront")`)
	kept := `text.value.startsWith("# Mine") && document.querySelector("[type=password]").value == "hunter2-secret"`

	b.click("#deploy")
	b.sees("#alerts", "storefront")
	b.until(kept)
	b.look("simulator-refused")

	b.eval(`void fetch("/sign-out", {method: "POST"}).then(() => { window.out = true })`)
	b.until("window.out")
	b.click("#deploy")
	b.sees("#alerts", "You are signed out")
	b.until(kept)

	d.stop()
	b.click("#deploy")
	b.sees("#alerts", "The server did not answer")
	b.until(kept)
}
