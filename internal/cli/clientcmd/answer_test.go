package clientcmd_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"pgregory.net/rapid"

	"github.com/tagplane/tagplane/internal/cli/clientcmd"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/lintcmd"
	"github.com/tagplane/tagplane/internal/cli/placecmd"
	"github.com/tagplane/tagplane/internal/server"
	"github.com/tagplane/tagplane/internal/server/servertest"
	"github.com/tagplane/tagplane/internal/testkit"
)

const (
	siteShape = `
settings: {onCollision: %s}
accounts: [{name: vc, type: vsphere, regions: [dc]}, {name: aws, type: aws, regions: [uk]}]
computes:
  - {name: own, region: vc/dc, tags: %s, capacity: {cpu: %s}}
  - {name: cloud, region: aws/uk, tags: %s}
zones: [{name: a, region: vc/dc, overcommit: {cpu: 1}}, {name: b, region: aws/uk}]
networks:
  - {name: n, region: vc/dc, cidr: 10.0.0.0/24, gateway: 10.0.0.1, ipRanges: %s}
  - {name: m, region: aws/uk, cidr: %s}
networkProfiles: [{name: p, region: vc/dc, networks: [n]}, {name: p, region: aws/uk, networks: [m]}]
integrations: [{name: i, tags: %s}]
projects: [{name: p, zones: [{name: a}, {name: b, priority: 1}], constraints: {extensibility: [cmdb]}}]
`
	templateShape = `
inputs: {v: {type: string, default: prod, enum: [prod, test, "aws:team"]}}
resources:
  net: {type: Cloud.Network}
  vm:
    type: Cloud.Machine
    properties:
      {imageRef: os, count: %s, cpuCount: %s, name: %s, constraints: %s, tags: %s, networks: [{network: '${resource.net.id}', %s}]}
`
)

// pick draws the first choice, which is harmless, more often than the others.
func pick(t *rapid.T, usual string, others ...string) string {
	if rapid.IntRange(0, 2).Draw(t, "usual") < 2 {
		return usual
	}
	return rapid.SampledFrom(others).Draw(t, "other")
}

func randomSite(t *rapid.T) string {
	tags := func() string { return pick(t, "[env:prod, env:test]", "[]", "[env:prod]", "[env:test]") }
	return fmt.Sprintf(siteShape, pick(t, "last", "error"), tags(), pick(t, "64", "1", "2"), tags(),
		pick(t, "[{from: 10.0.0.10, to: 10.0.0.20}]", "[]", "[{from: 10.0.0.10, to: 10.0.0.10}]"),
		pick(t, "10.0.0.0/24", "10.9.9.0/24"), pick(t, "[cmdb]", "[cmdb]", "[cmdb]", "[]"))
}

func randomTemplate(t *rapid.T) string {
	return fmt.Sprintf(templateShape, pick(t, "1", "2", "2", "-1"), pick(t, "1", "2", "2", "many"),
		pick(t, "web", "web", "'${input.v}'", "[a]", "'${secret.name}'"),
		pick(t, "['env:${input.v}']", "[]", "[gpu]", "['cas.cloud.zone.type:aws']", "['cas.cloud.zone.type:aws']", "[':a']"),
		pick(t, "[{key: '${input.v}', value: x}]", "[{key: a, value: x}, {key: a, value: y}]", "[{key: ip, value: '${self.address}'}]", "[{key: tagplane.id, value: x}]"),
		pick(t, "assignment: static", "", "address: 10.0.0.10", "address: 10.0.0.1", "address: 10.9.9.9", "assignment: statik", "address: nowhere"))
}

// Each front gets the same questions, invalid ones too, and must give simulate's answer.
func TestEveryFrontGivesOneAnswer(t *testing.T) {
	backend, dir := servertest.Start(t, server.Config{}), t.TempDir()
	env := map[string]string{"TAGPLANE_SERVER": backend.URL, "TAGPLANE_TOKEN": servertest.AdminToken}
	answers := map[int]int{}
	testkit.Check(t, func(t *rapid.T) {
		write := func(name, text string) string {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			return filepath.Join(dir, name)
		}
		var said strings.Builder
		run := func(args ...string) int {
			said.Reset()
			c := &console.Console{Stdin: strings.NewReader(""), Stdout: io.Discard, Stderr: &said, Now: time.Now, Getenv: func(name string) string { return env[name] }}
			root := &cobra.Command{Use: "tagplane"}
			root.AddCommand(append(clientcmd.Commands(c), placecmd.Simulate(c), lintcmd.Lint(c), lintcmd.Impact(c))...)
			return c.Execute(t.Context(), root, args)
		}
		site, other, file := write("site.yaml", randomSite(t)), write("other.yaml", randomSite(t)), write("t.yaml", randomTemplate(t))
		input := "--input=v=" + rapid.SampledFrom([]string{"prod", "prod", "test", "aws:team"}).Draw(t, "input")
		expect := func(want int, args ...string) {
			if got := run(args...); got != want {
				t.Fatalf("%v exits %d, want %d: %s", args, got, want, &said)
			}
		}
		want := run("simulate", file, "-i", site, input)
		answers[want]++

		expect(0, "apply", "-i", site, "--yes")
		expect(want, "simulate", file, input)
		expect(min(want, 1), "lint", file, "-i", site, input)
		expect(min(want, 1), "lint", file, input)
		expect(want, "deploy", file, "--deployment", "simulation", "--reserve-only", input)
		if want == 0 {
			expect(0, "deployments", "delete", "simulation", "--yes")
		} else {
			expect(1, "lint", file, "-i", site)
		}
		// A request that fails already may fail for more, which is a break too.
		if run("simulate", file, "-i", other, input) == 0 {
			expect(min(want, 1), "impact", file, "--from", other, "--to", site, input)
		} else if want == 0 {
			expect(0, "impact", file, "--from", other, "--to", site, input)
		}
	})
	if answers[0] == 0 || answers[1] == 0 || answers[2] == 0 {
		t.Errorf("the questions do not get every answer: %v", answers)
	}
}
