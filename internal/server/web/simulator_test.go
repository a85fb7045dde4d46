package web_test

import (
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/server/web"
)

const machine = `resources:
  web:
    type: Cloud.Machine
    properties:
      flavor: small
      image: ubuntu
      constraints:
        - tag: env:prod
`

const (
	editorText = `(?s)<textarea id="text"[^>]*>\n(.*?)</textarea>`
	fixButtons = `name="fix" value="([^"]*)"`
	pageLink   = `data-address="([^"]*)"`
)

func TestFixes(t *testing.T) {
	v := stockedSite(t, web.Config{}).as("viewer:*")
	broken := strings.Replace(machine, "prod", "prd # mine", 1)
	sent := strings.ReplaceAll(broken, "\n", "\r\n")
	failed := v.post("/simulator", "project", "shop", "text", sent).has(200, "web cannot be placed", "template.yaml:8:16", "No zone is left")
	fixes := failed.all(fixButtons)
	want := []string{strings.Replace(broken, "prd", "prod", 1)}
	if len(fixes) != len(want) {
		t.Fatalf("the fixes are %q", fixes)
	}
	for i, fix := range fixes {
		fixed := v.post("/simulator", "project", "shop", "text", sent, "fix", fix).has(200, "1 resource placed", "Template changed")
		if got := fixed.one(editorText); got != want[i] {
			t.Errorf("%s gives\n%s", fix, got)
		}
		undone := v.post("/simulator", "project", "shop", "undo", "1", "previous", fixed.one(`name="previous" value="([^"]*)"`))
		if got := undone.one(editorText); got != broken {
			t.Errorf("undoing gives\n%s", got)
		}
	}
	v.post("/simulator", "project", "shop", "text", machine, "fix", fixes[0]).has(409, "no longer applies", "1 resource placed")
}

func TestOnlyProvedEditsToTheTemplateGetAButton(t *testing.T) {
	v := stockedSite(t, web.Config{}).as("viewer:*")
	// No compute of this project has env:dev, so correcting the slip would not help.
	slip := v.post("/simulator", "project", "payments", "text", strings.Replace(machine, "env:prod", "env:devv", 1))
	if fixes := slip.all(fixButtons); len(fixes) != 1 || !strings.HasPrefix(fixes[0], "drop") {
		t.Errorf("the fixes are %q", fixes)
	}
	clash := v.post("/simulator", "project", "payments", "text", strings.Replace(machine, "env:prod", "rack:b1", 1)).has(200, "from the project's")
	if fixes := clash.all(fixButtons); len(fixes) != 1 || strings.Contains(fixes[0], "project") {
		t.Errorf("the fixes are %q", fixes)
	}
}

const withInputs = `inputs:
  count: {type: integer, minimum: 1, maximum: 3, default: 1}
  size: {enum: [1, 2], default: 1}
  fast: {type: boolean, default: false}
  suffix: {type: string, enum: ["", x], default: x}
  disks: {type: array, items: {type: integer}, default: []}
  login:
    type: object
    properties:
      user: {type: string, title: User, default: root}
      pin: {type: string, encrypted: true}
` + machine + `      count: ${input.count}
      tags:
        - {key: all, value: '${input.size + 1}/${input.fast}/${input.suffix}/${length(input.disks)}/${input.login.user}'}
`

func TestTheFormIsMadeFromTheInputs(t *testing.T) {
	s := stockedSite(t, web.Config{})
	v := s.as("member:shop")
	must(s.StoreTemplate(t.Context(), admin, "shop", "a&b.yaml", withInputs))
	page := v.post("/simulator", "template", "shop/a&b.yaml", "text", withInputs, "input.count", "2", "input.size", "2", "input.fast", "true",
		"input.suffix", `""`, "input.disks", "[1, 2]", "input.login.user", "ops", "input.gone", "1", "secret.login.pin", "s3cret", "input.login.pin", "s3cret")
	page.has(200, "2 resources placed", "all:3/true//2/ops", "login: User").lacks("s3cret", "input.gone")
	v.get(page.one(pageLink)).has(200, "2 resources placed", "all:3/true//2/ops")
	v.get("/simulator?template=shop/a%26b.yaml&input.count=9&input.login.pin=s3cret").has(200, "1 problem to mend", "Not accepted: the input count must be from 1 to 3").lacks("s3cret")

	unreadable := v.post("/simulator", "text", withInputs+"  [", "input.count", "2").has(200, "to mend", "template.yaml:")
	if got := unreadable.one(`name="input.count" value="([^"]*)"`); got != "2" {
		t.Errorf("the input became %q", got)
	}
}

func TestTextWithAPasswordIsNotForSharing(t *testing.T) {
	v := stockedSite(t, web.Config{}).as("viewer:shop")
	for text, want := range map[string]string{
		withInputs: "", machine + "      password: ${secret.root}\n": "",
		machine + "      password: x\n": "1", "password: [": "1",
		"inputs: {pin: {encrypted: true, default: x}}\n" + machine: "1",
		"inputs: {rootPassword: {default: x}}\n" + machine:         "1",
	} {
		if got := v.post("/simulator", "text", text).one(`data-secret="([^"]*)"`); got != want {
			t.Errorf("got %q for\n%s", got, text)
		}
	}
}

func TestAFailedRequestKeepsWhatWasTyped(t *testing.T) {
	s := stockedSite(t, web.Config{})
	text := "\n# </textarea> mine\n" + withInputs
	form := []string{"project", "shop", "text", text, "name", "taken", "input.count", "2", "secret.login.pin", "s3cret"}
	member := s.as("member:shop")
	member.post("/deployments", form...).has(200, "Why it went there").lacks("s3cret")
	for status, v := range map[int]*visitor{409: member, 403: s.as("viewer:shop")} {
		page := v.post("/deployments", form...).has(status).lacks("s3cret")
		if page.one(editorText) != text || page.one(`name="input.count" value="([^"]*)"`) != "2" {
			t.Errorf("after %d the form is: %s", status, page.html)
		}
	}
	member.post("/deployments", "project", "shop", "name", "other", "text", "inputs: {pin: {type: string, encrypted: true}}\n"+machine+"      cloudConfig: ${input.pin}\n").
		has(400, "the input pin needs a value", "It needs a value").lacks("--input")
	s.stranger().post("/deployments", form...).has(401, "Sign in", "</textarea> mine", "taken").lacks("s3cret")
	member.post("/deployments", "name", "other", "text", strings.Replace(machine, "prod", "prd", 1)).has(422, "nothing was deployed", "Try this fix")
	member.post("/simulator", "text", machine+"#"+strings.Repeat("x", 5<<20)).has(200, "MiB")
}
