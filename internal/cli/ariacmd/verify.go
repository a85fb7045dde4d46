package ariacmd

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/atomicfile"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/check/verify"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/inventory"
)

// Verify returns the command `verify`.
func Verify(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [MACHINE]...",
		Short: "Hold tagplane's rules against the machines that run",
		Long: `Judge where each running machine of a project is, by tagplane's rules: it agrees
with them, is allowed by them, or contradicts them. A contradiction means that
tags have drifted, that the machine was moved, or that our rule is wrong.

It needs no network, and exits 1 if a machine contradicts.`,
		Example: `  tagplane verify -i inventory/
  tagplane verify db-02 -i inventory/ --reproduce case.yaml`,
	}
	inventoryFlag := c.InventoryFlag(cmd)
	format := console.FormatFlag(cmd, console.Text, console.JSON)
	project := inventoryFlag.ProjectFlag(cmd, "only the machines of the project `NAME`")
	reproduce := cmd.Flags().String("reproduce", "", "write the first contradiction to `FILE`, small and with names and tags replaced")
	cmd.RunE = func(_ *cobra.Command, names []string) error {
		inv, err := inventoryFlag.Load()
		if err != nil {
			return err
		}
		if err := checkNames(inv, *project, names); err != nil {
			return err
		}
		r := verify.Run(inv, func(m *inventory.Machine) bool {
			return cmp.Or(*project, m.Project) == m.Project && (len(names) == 0 || slices.Contains(names, m.Name))
		})
		if inv.LacksAny(inventory.Machines) {
			c.Warn(diag.Warningf(diag.Pos{}, "the inventory lists machines under notImported, so not all that run were judged"))
		} else if len(r.Machines) == 0 {
			c.Warn(diag.Warningf(diag.Pos{}, "no running machine has a project, so nothing was judged; `tagplane import aria` lists those that do"))
		}
		if *format == console.JSON {
			err = c.JSON(r)
		} else {
			_, err = io.WriteString(c.Stdout, verifyText(c, r, len(names) > 0))
		}
		if err == nil && *reproduce != "" {
			err = writeCase(c, inv, r, *reproduce)
		}
		if err == nil && r.Summary.Contradicts > 0 {
			return console.ErrNo
		}
		return err
	}
	return cmd
}

func checkNames(inv *inventory.Inventory, project string, names []string) error {
	var projects, machines []string
	for _, p := range inv.Projects {
		projects = append(projects, p.Name)
	}
	if project != "" && !slices.Contains(projects, project) {
		return fmt.Errorf("there is no project %q%s", project, suggest.HintOrList(project, projects))
	}
	for _, m := range inv.Machines {
		machines = append(machines, m.Name)
	}
	for _, name := range names {
		if !slices.Contains(machines, name) {
			return fmt.Errorf("there is no machine %q%s", name, suggest.HintOrList(name, machines))
		}
	}
	return nil
}

func writeCase(c *console.Console, inv *inventory.Inventory, r *verify.Report, path string) error {
	at := slices.IndexFunc(r.Machines, func(m verify.Machine) bool { return m.Verdict == verify.Contradicts })
	if at < 0 {
		c.Notef("no machine contradicts, so %s was not written", path)
		return nil
	}
	text, err := verify.Reproduce(inv, &r.Machines[at])
	if err == nil {
		err = atomicfile.Write(path, text, 0o644)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	c.Notef("wrote the case of %s to %s; it holds none of your names or tags", r.Machines[at].Name, path)
	return nil
}

// verifyText lists each reason once, with its machines.
func verifyText(c *console.Console, r *verify.Report, withAgreeing bool) string {
	const maxReasons, maxNames = 20, 6
	style := c.Styles()
	var out strings.Builder
	for _, section := range []struct {
		verdict verify.Verdict
		paint   func(string) string
	}{{verify.Contradicts, style.Bad}, {verify.Allowed, style.Caution}, {verify.Unchecked, style.Dim}, {verify.Agrees, style.Good}} {
		var reasons []string
		names := map[string][]string{}
		for _, m := range r.Machines {
			if m.Verdict == section.verdict && (withAgreeing || m.Verdict != verify.Agrees) {
				if names[m.Reason] == nil {
					reasons = append(reasons, m.Reason)
				}
				names[m.Reason] = append(names[m.Reason], m.Name)
			}
		}
		slices.SortStableFunc(reasons, func(a, b string) int { return len(names[b]) - len(names[a]) })
		for i, reason := range reasons {
			if i == maxReasons && section.verdict != verify.Contradicts {
				fmt.Fprintf(&out, "%s: for %s; -o json lists all\n", section.paint(string(section.verdict)), words.Count(len(reasons)-i, "more reason"))
				break
			}
			fmt.Fprintf(&out, "%s: %s\n", section.paint(string(section.verdict)), console.Safe(words.Some(names[reason], maxNames)))
			for _, line := range console.Wrap(console.Safe(reason), c.Width()-2) {
				out.WriteString("  " + line + "\n")
			}
		}
		if len(reasons) > 0 {
			out.WriteByte('\n')
		}
	}
	s := r.Summary
	fmt.Fprintf(&out, "Of %s: agrees %s, allowed %s, contradicts %s, unchecked %s.\n", words.Count(len(r.Machines), "machine"),
		words.Number(s.Agrees), words.Number(s.Allowed), words.Number(s.Contradicts), words.Number(s.Unchecked))
	if s.WithoutProject > 0 {
		fmt.Fprintf(&out, "Not judged: %s without a project.\n", words.Count(s.WithoutProject, "machine"))
	}
	return out.String()
}
