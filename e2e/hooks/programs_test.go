//go:build e2e

// Package hooks_test runs ABX actions on a real python3 and pwsh.
package hooks_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/hook"
	"github.com/tagplane/tagplane/internal/testkit/process"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// action is a script, and part of what it gives: its changes, its log and its failure.
type action struct{ script, want string }

func run(t *testing.T, file string, actions []action) {
	t.Setenv("TAGPLANE_TOKEN", "not for hooks")
	runner := hook.Runner{Options: hook.Options{Programs: true}}
	defer runner.Close()
	payload := hook.Payload{
		Tags:             []tag.Tag{{Key: "env", Value: "Köln"}, {Key: "Env", Value: "2026-01-02T03:04:05Z"}},
		CustomProperties: map[string]string{"newName": "db-01"},
		ResourceNames:    []string{"vm"},
		Metadata:         hook.Metadata{UserName: "ops"},
	}
	for _, a := range actions {
		outcome, err := runner.Run(t.Context(), engine.Subscription{Hook: inventory.Hook{
			Meta: inventory.Meta{Name: "mine"}, Topic: inventory.AllocationPre,
			File: file, Script: a.script, ScriptPos: diag.Pos{File: file, Line: 1},
		}}, payload)
		if got := fmt.Sprint(outcome.Changes, outcome.Log, err); !strings.Contains(got, a.want) {
			t.Errorf("%s\ngot  %.600s\nwant %s", a.script, got, a.want)
		}
	}
}

const failed = `: the hook "mine" failed: `

func TestPython(t *testing.T) {
	process.Program(t, "python3")
	const def = "def handler(context, inputs):\n    "
	run(t, "a.py", []action{
		{def + "return inputs", "{[] [] []} [] <nil>"},
		{def + "print('é', end=''); return {'tags': {'by': inputs['__metadata']['userName'], 'env': None}}", "{[{by ops false} {env  true}] [] []} [{log é}]"},
		{def + "return {'resourceNames': [inputs['customProperties']['newName']], 'customProperties': {'n': 1}}", "[{n 1 false}] [db-01]"},
		{def + "del inputs['tags']['env']", "{[{env  true}]"},
		{"import os\n" + def + "os.system('echo {'); print(dict(os.environ))", "[{log {}}] <nil>"},
		{"leak = 1\n" + def + "pass", "<nil>"},
		{def + "leak", "a.py:2" + failed + "NameError"},
		{def + "return {'hostSelectionIds': [['h']]}", "it set hostSelectionIds"},
		{def + "return {'tags': {'k': {1}}}", `the value of "k" in tags must be text`},
		{def + "context.request('/iaas/api/zones', 'GET', '')", "a.py:2" + failed + "RuntimeError: context.request"},
		{def + "exit(0)", "a.py:2" + failed + "SystemExit"},
		{"\n\ndef handler(:", "a.py:3" + failed + "SyntaxError"},
		{"x = 1", "it has no function handler"},
		{def + "for n in range(999): print(n)", "(the lines after the first 200 are left out)}] <nil>"},
		{def + "while True: pass", "a.py:2" + failed + "it ran for more than 2 s"},
		{def + "kept = bytearray(300 << 20)", "a.py:2" + failed + "it used more than 256 MiB"},
	})
}

func TestPowerShell(t *testing.T) {
	process.Program(t, "pwsh")
	handler := func(body string) string { return "function Handler($context, $inputs) {\n" + body + "\n}" }
	run(t, "a.ps1", []action{
		{handler("return $inputs"), "{[] [] []} [] <nil>"},
		{handler("Write-Host é; 'stray'; @{tags = @{by = $inputs.__metadata.username}}"), "{[{by ops false}] [] []} [{log é} {log stray}]"},
		{handler("$o = [pscustomobject]@{resourceNames = $inputs.resourceNames}; $o.resourceNames[0] = $inputs.customProperties.newName; $o"), "[db-01]"},
		{handler("$inputs.tags.Remove('env')"), "{[{env  true}] [] []}"},
		{handler(`[Console]::WriteLine('{'); Write-Warning "[$env:TAGPLANE_TOKEN$env:DOTNET_GCHeapHardLimit]"`), "[{warn []}] <nil>"},
		{handler("@{hostSelectionIds = @('h')}"), "it set hostSelectionIds"},
		{handler("throw 'no'"), "a.ps1:2" + failed + "no"},
		{handler("Get-Nothing"), "a.ps1:2" + failed + "The term 'Get-Nothing'"},
		{handler("exit 0"), "it exited without returning"},
		{"\n\n)", "a.ps1:3" + failed},
		{"$x = 1", "it has no function handler"},
		{handler("Write-Host before; while ($true) {}"), "[{log before}] a.ps1" + failed + "it ran for more than 2 s"},
		{handler("$kept = [byte[]]::new(400MB)"), "it used more than 256 MiB"},
	})
}
