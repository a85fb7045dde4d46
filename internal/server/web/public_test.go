package web_test

import (
	"os"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/server/web"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/testkit"
)

// Few of these templates fit the examples' estate, so they exercise forms, failures and fixes.
func TestPublicTemplates(t *testing.T) {
	paths, _ := source.Find([]string{testkit.PublicData(t, "templates")}, ".yaml", ".yml")
	v := stockedSite(t, web.Config{}).as("viewer:shop")
	offered, buttons := 0, 0
	for _, path := range paths {
		text := string(must(os.ReadFile(path)))
		page := v.post("/simulator", "text", text).has(200)
		offered += len(page.all(`<li><span>(Drop|Change) `))
		for _, fix := range page.all(fixButtons) {
			buttons++
			fixed := v.post("/simulator", "text", text, "fix", fix).has(200, "Template changed")
			if strings.Contains(fixed.text(), "to mend before") {
				t.Errorf("%s: %s breaks the template: %s", path, fix, fixed.all(`(?s)<ul class="problems">(.*?)</ul>`))
			}
		}
	}
	if t.Logf("%d files; %d of %d fixes have a button", len(paths), buttons, offered); buttons == 0 {
		t.Error("no fix was tried")
	}
}
