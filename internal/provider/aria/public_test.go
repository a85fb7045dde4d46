package aria_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/provider/aria"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/testkit"
)

// Their passwords were all replaced by "changeme" before they were published.
func TestPublicTemplatesAskForTheSameWhenRedacted(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testkit.PublicData(t, "templates"), "*.yaml"))
	asks := func(text string) string {
		file, err := source.Decode("t.yaml", []byte(text))
		providertest.Must(t, err)
		parsed, err := template.Parse(file)
		if err != nil {
			return err.Error()
		}
		evaluation, _ := parsed.Evaluate(template.Options{PlacementOnly: true})
		var all strings.Builder
		for _, in := range evaluation.Instances {
			fmt.Fprintln(&all, in.ID, in.Flavor, in.Image, in.Constraints, in.BootDisk, in.Networks, in.Pos)
		}
		return all.String()
	}
	redacted := 0
	for _, path := range paths {
		text, err := os.ReadFile(path)
		providertest.Must(t, err)
		site := replies{"/blueprint/api/blueprints": `[{"id": "b", "content": ` + toJSON(string(text)) + `}]`}
		result, err := aria.Import(t.Context(), site, aria.Options{Templates: true})
		providertest.Must(t, err)
		got := result.Templates[0]
		if asks(got.Text) != asks(string(text)) {
			t.Errorf("%s asks for\n%s", path, asks(got.Text))
		}
		for line := range strings.Lines(got.Text) {
			// Nothing marks one among the values of an INSERT, as the manual says.
			if strings.Contains(line, "changeme") && !strings.Contains(line, "INSERT INTO") {
				t.Errorf("%s keeps %s", path, strings.TrimSpace(line))
			}
		}
		redacted += len(got.Redacted)
	}
	if redacted == 0 {
		t.Errorf("nothing was redacted in %d templates", len(paths))
	}
	t.Logf("%d lines of %d templates", redacted, len(paths))
}
