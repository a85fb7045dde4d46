package service

import (
	"testing"

	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/inventory"
)

func TestAViewerSeesOnlyTheIntegrationsThatTheirProjectAsksFor(t *testing.T) {
	inv, err := inventory.Parse(inventory.File{Name: "i.yaml", Data: []byte(`
integrations:
  - {name: ours, tags: [cmdb], url: "https://example.com/?code=hush", secretEnv: KEY}
  - {name: theirs, tags: [billing]}
projects:
  - {name: web, constraints: {extensibility: [cmdb]}}
  - {name: plain}`)})
	if err != nil {
		t.Fatal(err)
	}
	part := scope(inv, auth.Grants{{Role: auth.Viewer, Project: "web"}})
	if got := part.Integrations; len(got) != 1 || got[0].Name != "ours" || got[0].URL != "" || got[0].SecretEnv != "" {
		t.Errorf("got %+v", got)
	}
	if problems := engine.CheckIntegration(part, part.Project("web")); len(problems) > 0 {
		t.Errorf("lint would tell the viewer: %v", problems)
	}
	if got := scope(inv, auth.Grants{{Role: auth.Viewer, Project: "plain"}}).Integrations; len(got) > 0 {
		t.Errorf("a project without constraints sees %+v", got)
	}
}
