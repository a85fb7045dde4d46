package nodescmd

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/nodeui"
	"github.com/tagplane/tagplane/internal/node/catalog"
)

const markdown console.Format = "markdown"

func explainCommand(c *console.Console, domain *nodeui.Domain) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [KEY]",
		Short: "Say who sets a key, on what, and who reads it",
		Long: `Say who sets a key, on what, and who reads it, or list all keys. KEY may be the
part after the slash, or a node condition such as DiskFailing.`,
		Example: `  tagplane nodes explain
  tagplane nodes explain autopilot.syself.com/gpu`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			if keys, err := domain.Catalog(); err == nil {
				return keys.Names(), cobra.ShellCompDirectiveNoFileComp
			}
			return nil, cobra.ShellCompDirectiveError
		},
	}
	format := console.FormatFlag(cmd, console.Text, console.JSON, markdown)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		all, err := domain.Catalog()
		if err != nil {
			return err
		}
		keys := all.Keys()
		text := listKeys(c, keys)
		if len(args) == 1 {
			key, err := findKey(all, args[0])
			if err != nil {
				return err
			}
			keys = []catalog.Key{key}
			text = describeKey(c, key)
		}
		switch *format {
		case console.JSON:
			return c.JSON(struct {
				Keys []catalog.Key `json:"keys"`
			}{keys})
		case markdown:
			text = markdownTable(keys)
		}
		_, err = fmt.Fprint(c.Stdout, text)
		return err
	}
	return cmd
}

// findKey also takes KEY=VALUE, as kubectl shows labels.
func findKey(all *catalog.Catalog, word string) (catalog.Key, error) {
	word, _, _ = strings.Cut(strings.TrimSpace(word), "=")
	var candidates []string
	for _, key := range all.Keys() {
		names := []string{key.Name, path.Base(key.Name)}
		if key.Condition != "" {
			names = append(names, key.Condition)
		}
		if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, word) }) {
			return key, nil
		}
		candidates = append(candidates, names...)
	}
	hint := suggest.Hint(word, candidates)
	if hint == "" {
		hint = "; tagplane nodes explain lists them"
	}
	return catalog.Key{}, fmt.Errorf("the catalogue has no key %q%s", word, hint)
}

func listKeys(c *console.Console, keys []catalog.Key) string {
	var out strings.Builder
	for _, key := range keys {
		out.WriteString(c.Styles().Bold(key.Name) + "\n")
		about := fmt.Sprintf("%s on %s; set by %s; read by %s", key.Field, key.On, join(key.SetBy), key.ReadBy)
		out.WriteString(paragraph(c, "    ", about))
	}
	return out.String()
}

func describeKey(c *console.Console, key catalog.Key) string {
	table := console.Table{Indent: "  ", Width: c.Width()}
	table.Row("Is", fmt.Sprintf("%s of: %s", key.Field, join(key.Kinds)))
	table.Row("Value", values(key, ""))
	table.Row("On", key.On)
	table.Row("Set by", join(key.SetBy))
	table.Row("Read by", key.ReadBy)
	if key.Condition != "" {
		table.Row("Condition", key.Condition)
	}
	return c.Styles().Bold(key.Name) + "\n" + table.String() + "\n" + paragraph(c, "  ", key.Detail)
}

func markdownTable(keys []catalog.Key) string {
	text := "| Key | Is | Value | On | Set by | Read by |\n|---|---|---|---|---|---|\n"
	for _, key := range keys {
		text += fmt.Sprintf("| `%s` | %s | %s | %s | %s | %s |\n",
			key.Name, key.Field, values(key, "`"), key.On, join(key.SetBy), key.ReadBy)
	}
	return text
}

func values(key catalog.Key, quote string) string {
	switch {
	case key.Values == nil:
		return key.Format
	case key.Values[0] == "":
		return "empty"
	}
	return quote + strings.Join(key.Values, quote+", "+quote) + quote
}

func join[Word ~string](words []Word) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return strings.Join(texts, ", ")
}
