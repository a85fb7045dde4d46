package reconcilecmd

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/livetags"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/selector"
	"github.com/tagplane/tagplane/tag"
)

func (f commands) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list [[!]KEY[:VALUE]]...",
		Short: "Find live resources by their tags, across accounts",
		Long: `Find the live resources whose tags meet every constraint, in all of the
inventory's accounts. A key alone means the key with no value; --has asks for
a key with any value.`,
		Example: `  tagplane tags list env:prod '!legacy' -i inventory.yaml
  tagplane tags list --type vm --has '!cost-center' -i inventory.yaml -o csv`,
		Args: cobra.ArbitraryArgs,
	}
	w := f.newBackend(cmd, noLedger).withClouds(cmd)
	format := console.FormatFlag(cmd, console.Text, console.JSON, console.CSV)
	var search livetags.Search
	cmd.Flags().StringArrayVar(&search.Accounts, "account", nil, "look only in the account `NAME`; repeatable")
	cmd.Flags().StringArrayVar(&search.Keys, "has", nil, "only resources that have `KEY`, or with !KEY that lack it; repeatable")
	cmd.Flags().StringVar(&search.Scope, "scope", "", "only in this resource group, region, zone or folder (`NAME`)")
	types := cmd.Flags().StringSlice("type", nil, "only this `TYPE`, such as vm or disk; repeatable")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		search.Tags = args
		for _, text := range args {
			if term, err := selector.Parse(text); err == nil && term.Doubt() != "" {
				f.Warn(diag.Warningf(diag.Pos{}, "%s", term.Doubt()))
			}
		}
		for _, name := range *types {
			search.Types = append(search.Types, provider.Type(strings.TrimSpace(name)))
		}
		return w.run(cmd.Context(), func(service livetags.Service) error {
			finish := w.progress("reading resources")
			listing, err := service.List(cmd.Context(), search)
			if finish(); err != nil {
				return err
			}
			for _, warning := range listing.Warnings {
				f.Warn(diag.Warningf(diag.Pos{}, "%s", warning))
			}
			for _, note := range listing.Notes {
				f.Notef("%s", note)
			}
			return cmp.Or(f.writeListing(listing, *format), unreadable(listing.Failures))
		})
	}
	return cmd
}

func (f commands) writeListing(listing *livetags.Listing, format console.Format) error {
	switch format {
	case console.JSON:
		return f.JSON(listing)
	case console.CSV:
		return f.CSV([]string{"account", "type", "name", "id", "region", "scope", "key", "value"}, tagRows(listing.Resources))
	}
	if len(listing.Resources) > 0 {
		table := console.Table{Width: f.Width()}
		bold := f.Styles().Bold
		table.Row(bold("ACCOUNT"), bold("TYPE"), bold("NAME"), bold("TAGS"))
		for _, r := range listing.Resources {
			table.Row(console.Safe(r.Account), console.Safe(string(r.Type)), console.Safe(cmp.Or(r.Name, r.ID)),
				console.Safe(strings.Join(r.Tags.Strings(), ", ")))
		}
		if _, err := fmt.Fprint(f.Stdout, &table); err != nil {
			return err
		}
	}
	f.Notef("%s", words.Count(len(listing.Resources), "resource"))
	return nil
}

// tagRows yields a row for each tag, which loses nothing and suits a pivot table.
func tagRows(resources []reconcile.Found) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for _, r := range resources {
			tags := r.Tags
			if len(tags) == 0 {
				tags = tag.Set{{}}
			}
			for _, t := range tags {
				if !yield([]string{r.Account, string(r.Type), r.Name, r.ID, r.Region, r.Scope, t.Key, t.Value}) {
					return
				}
			}
		}
	}
}
