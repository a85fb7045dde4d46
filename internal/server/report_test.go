package server_test

import (
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/server"
	"github.com/tagplane/tagplane/internal/server/servertest"
)

func TestAReportShowsOnlyTheCallersProjects(t *testing.T) {
	cloud := servertest.NewCloud()
	cloud.Create("ours", providertest.Tags("tagplane.project:web", "Owner:ann"))
	cloud.Create("hidden-vm", providertest.Tags("tagplane.project:hidden", "OWNER:hidden"))
	s := start(t, func(c *server.Config) { c.Control.Engine.Open = cloud.Open })
	s.Apply(servertest.Estate + `
taxonomy:
  - {name: owner, requiredOn: [resources], exempt: [{select: {projects: [hidden]}, until: 2999-01-01, reason: hidden reason}]}`)
	expect(t, s.Do(admin, "POST /v1/tags/report", `{"accounts": ["cloud"]}`), 200, "hidden-vm", "hidden reason", "vm-1", `"resources":3`)

	member := s.Token("member", "viewer:web").Secret
	for line, body := range map[string]string{"POST /v1/tags/report": "{}", "POST /v1/tags/usage": "{}"} {
		got := s.Do(member, line, body)
		if expect(t, got, 200, "owner"); strings.Contains(got.Body, "hidden") || strings.Contains(got.Body, "vm-1") {
			t.Errorf("%s shows a viewer %s", line, got.Body)
		}
	}
	expect(t, s.Do(member, "POST /v1/tags/report", "{}"), 200, `"name":"ours"`)
	expect(t, s.Do(member, "POST /v1/tags/report", `{"projects": ["hidden"]}`), 400)
	expect(t, s.Do(member, "POST /v1/tags/report", `{"accounts": ["hidden-vc"]}`), 400)
}
