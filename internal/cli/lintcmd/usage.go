package lintcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/check/tagusage"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/serverflag"
	"github.com/tagplane/tagplane/internal/cli/sweepflags"
	"github.com/tagplane/tagplane/inventory"
)

type usageCommand struct {
	console   *console.Console
	inventory *console.InventoryFlag
	server    *serverflag.Flag
	sweep     *sweepflags.Flags
	format    *console.Format
	templates []string
}

// Usage returns `tags usage`.
func Usage(c *console.Console) *cobra.Command {
	u := &usageCommand{console: c}
	cmd := &cobra.Command{
		Use:   "usage [TAG]",
		Short: "Show who offers each tag and who asks for it",
		Long: `Show who offers each tag, who asks for it, and who writes it on what is deployed.
TAG is key:value, or a key for all of its values.

-o markdown prints a catalogue, and -o taxonomy a first taxonomy to edit.`,
		Example: `  tagplane tags usage -i inventory/ --templates templates/
  tagplane tags usage env:prod -i inventory/ --templates templates/
  tagplane tags usage -i inventory/ -o taxonomy > taxonomy.yaml`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return u.run(cmd.Context(), strings.Join(args, "")) },
	}
	u.inventory = c.InventoryFlag(cmd)
	u.server = serverflag.Add(c, cmd)
	u.sweep = sweepflags.Add(c, cmd)
	u.format = console.FormatFlag(cmd, console.Text, console.JSON, markdownFormat, taxonomyFormat)
	cmd.Flags().StringArrayVarP(&u.templates, "templates", "t", nil, "a template or a folder of them, as a `PATH`; repeatable")
	return cmd
}

func (u *usageCommand) run(ctx context.Context, wanted string) (err error) {
	var inv *inventory.Inventory
	switch u.sweep.Remote = u.server.Replaces(u.inventory); {
	case u.sweep.Remote:
	case u.inventory.Given():
		if inv, err = u.inventory.Load(); err != nil {
			return err
		}
	case len(u.templates) == 0:
		return errors.New("give an inventory with -i, templates with --templates, or both")
	}
	j, err := u.sweep.Start("reading", u.templates, inv)
	if err != nil {
		return err
	}
	usage, err := u.collect(ctx, j, inv)
	if j.Finish(); err != nil {
		return err
	}
	u.console.Warn(usage.Warnings...)
	catalog := usage.Tags
	taxonomy := usage.Taxonomy
	if wanted != "" {
		if catalog, err = selectTag(catalog, wanted); err != nil {
			return err
		}
		taxonomy = slices.DeleteFunc(slices.Clone(taxonomy), func(key inventory.TagKey) bool { return key.Name != catalog[0].Key })
	}
	if err := u.print(catalog, taxonomy, wanted != ""); err != nil {
		return err
	}
	if len(u.templates) == 0 && !u.sweep.Remote {
		u.console.Notef("no template was read; give --templates to see what they ask for")
	}
	return j.Verdict(false)
}

func selectTag(catalog tagusage.Catalog, wanted string) (tagusage.Catalog, error) {
	if selected := catalog.Select(wanted); len(selected) > 0 {
		return selected, nil
	}
	var known []string
	for _, e := range catalog {
		known = append(known, e.Key, e.Label())
	}
	return nil, console.No(fmt.Errorf("nothing offers or asks for %q%s", wanted, suggest.Hint(wanted, known)))
}

func (u *usageCommand) print(catalog tagusage.Catalog, taxonomy []inventory.TagKey, inDetail bool) error {
	switch {
	case *u.format == console.JSON:
		return u.console.JSON(struct {
			Tags tagusage.Catalog `json:"tags"`
		}{append(tagusage.Catalog{}, catalog...)})
	case *u.format == markdownFormat:
		return printText(u.console, catalog.Markdown(taxonomy))
	case *u.format == taxonomyFormat:
		text, err := (&inventory.Inventory{Taxonomy: catalog.DraftTaxonomy(taxonomy)}).YAML()
		if err != nil {
			return err
		}
		const advice = "# The tags as they are used today, slips included. Prune them, and give each key\n# a description and an owner.\n"
		return printText(u.console, advice+string(text))
	case inDetail:
		return printText(u.console, u.details(catalog))
	}
	table := console.Table{Width: u.console.Width()}
	table.Row("TAG", "OFFERED BY", "ASKED FOR BY")
	for _, e := range catalog {
		offered := cmp.Or(tagusage.Tally(e.OfferedBy), "-")
		if len(e.OfferedBy) == 0 && len(e.AskedBy) == 0 {
			offered = "(metadata only)"
		}
		table.Row(console.Safe(e.Label()), offered, cmp.Or(tagusage.Tally(e.AskedBy), "-"))
	}
	return printText(u.console, table.String())
}

func (u *usageCommand) details(catalog tagusage.Catalog) string {
	var blocks []string
	for _, e := range catalog {
		table := console.Table{Indent: "  "}
		userRows(&table, "offered by", e.OfferedBy)
		userRows(&table, "asked for by", e.AskedBy)
		if len(e.WrittenBy) > 0 {
			userRows(&table, "written by", e.WrittenBy)
		}
		blocks = append(blocks, u.console.Styles().Bold(console.Safe(e.Label()))+"\n"+table.String())
	}
	return strings.Join(blocks, "\n")
}

func userRows(table *console.Table, role string, users []*tagusage.User) {
	if len(users) == 0 {
		table.Row(role, "nothing")
	}
	for _, user := range users {
		who := user.Noun() + " " + user.Name
		if user.Kind == tagusage.Templates {
			who = "resource " + user.Resource
		}
		switch {
		case user.External:
			who += " (discovered)"
		case user.Soft:
			who += " (soft)"
		}
		if user.Constraint != "" {
			who += " as " + user.Constraint
		}
		table.Row(role, console.Safe(who), console.Safe(user.String()))
		role = ""
	}
}
