package placecmd_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/clitest"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/placecmd"
	"github.com/tagplane/tagplane/internal/hook/sandbox"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

func TestMain(m *testing.M) {
	sandbox.RunIfChild()
	clitest.Main(m, "tagplane", func(c *console.Console) []*cobra.Command {
		return []*cobra.Command{placecmd.Simulate(c), placecmd.Replay(c)}
	})
}

func TestScripts(t *testing.T) { clitest.Run(t) }

func TestManyZonesStayReadable(t *testing.T) {
	inv := inventory.Inventory{
		Accounts: []inventory.Account{{Meta: inventory.Meta{Name: "vc"}, Type: inventory.VSphere}},
		Projects: []inventory.Project{{Meta: inventory.Meta{Name: "p"}}},
	}
	for i := range 300 {
		meta := inventory.Meta{Name: fmt.Sprintf("datacenter-%03d-production", i)}
		region, tags := inventory.NewRegion("vc", meta.Name), inventory.Capabilities{Tags: tag.Set{{Key: "rack", Value: fmt.Sprint(i % 3)}}}
		inv.Accounts[0].Regions = append(inv.Accounts[0].Regions, meta.Name)
		inv.Computes = append(inv.Computes, inventory.Compute{Meta: meta, Region: region, Capabilities: tags})
		inv.Zones = append(inv.Zones, inventory.Zone{Meta: meta, Region: region})
		inv.Projects[0].Zones = append(inv.Projects[0].Zones, inventory.ProjectZone{Name: meta.Name, Priority: int64(i % 2)})
	}
	data, err := json.Marshal(inv)
	path := filepath.Join(t.TempDir(), "inventory.json")
	if err := errors.Join(err, os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	simulate := func(args ...string) []string {
		var out strings.Builder
		c := console.System()
		c.Stdin, c.Stdout = strings.NewReader(`resources: {vm: {type: Cloud.Machine, properties: {constraints: ["rack:1"]}}}`), &out
		if code := c.Execute(t.Context(), placecmd.Simulate(c), append([]string{"-", "-i", path}, args...)); code != 0 {
			t.Fatalf("exit %d", code)
		}
		return strings.Split(out.String(), "\n")
	}
	short, all := simulate(), simulate("--all-zones")
	if len(short) > 45 || len(all) < 300 || !strings.Contains(strings.Join(short, " "), "and 198 more zones") {
		t.Errorf("got %d lines with --all-zones, and without it:\n%s", len(all), strings.Join(short, "\n"))
	}
	for _, line := range append(short, all...) {
		if len(line) > 80 {
			t.Errorf("over 80 columns: %s", line)
		}
	}
}
