// Package hookcmd holds hook run, which tries a script on a sample machine.
package hookcmd

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/hook"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/tag"
)

// Group returns the hook command.
func Group(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "hook",
		Short:   "Try the scripts that change a machine's tags",
		Example: "  tagplane hook run hooks/size.js",
	}
	cmd.AddCommand(runCommand(c))
	return cmd
}

func runCommand(c *console.Console) *cobra.Command {
	var sample sampleFlags
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Run a script on a sample machine, and show the tags that it leaves",
		Long: `Run an Orchestrator script or an ABX handler on a sample machine, with the limits
of a real hook, and show what it logs and the tags, custom properties and names
that it leaves. A .py file runs on python3 and a .ps1 on pwsh; unlike JavaScript,
they can reach your files and the network.

A script that fails is exit code 1.`,
		Example: `  tagplane hook run size.js
  tagplane hook run size.js --property flavor=large --tag owner=ops
  tagplane hook run rename.py --property newName=db-01
  tagplane hook run size.js --payload payload.json -o json`,
		Args: cobra.ExactArgs(1),
	}
	sample.addTo(cmd)
	format := console.FormatFlag(cmd, console.Text, console.JSON)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		script, err := source.Read(args[0], c.Stdin, source.ScriptLimit)
		if err != nil {
			return err
		}
		subscription, payload, err := sample.event(c, script)
		if err != nil {
			return err
		}
		result, err := try(cmd.Context(), subscription, payload)
		if failure, ok := errors.AsType[*hook.Failure](err); ok {
			result.Tags = nil
			result.Error = failure.Error()
			err = console.No(failure.Problem())
		} else if err != nil {
			return console.Unavailable(err)
		}
		if printErr := result.print(c, *format); printErr != nil {
			return printErr
		}
		return err
	}
	return cmd
}

type result struct {
	Tags            tag.Set        `json:"tags,omitzero"`
	Changes         []hook.Edit    `json:"changes"`
	PropertyChanges []hook.Edit    `json:"propertyChanges,omitempty"`
	ResourceNames   []string       `json:"resourceNames,omitempty"`
	Log             []hook.LogLine `json:"log"`
	Error           string         `json:"error,omitempty"`

	before tag.Set
}

func try(ctx context.Context, subscription engine.Subscription, payload hook.Payload) (result, error) {
	runner := hook.Runner{Options: hook.Options{Programs: true}}
	defer runner.Close()
	outcome, err := runner.Run(ctx, subscription, payload)

	var metadata tagging.Metadata
	for _, t := range payload.Tags {
		metadata.Tags = append(metadata.Tags, tagging.Tag{Tag: t})
	}
	return result{
		Tags:            tag.NewSet(tagging.Plain(metadata.Edited(subscription.Hook, outcome.Edits).Tags)...),
		Changes:         append([]hook.Edit{}, outcome.Edits...),
		Log:             append([]hook.LogLine{}, outcome.Log...),
		PropertyChanges: outcome.Properties,
		ResourceNames:   outcome.Names,
		before:          payload.Tags,
	}, err
}

func (r result) print(c *console.Console, format console.Format) error {
	if format == console.JSON {
		return c.JSON(r)
	}
	style := c.Styles()
	var blocks []string
	if len(r.Log) > 0 {
		table := console.Table{Indent: "  "}
		for _, line := range r.Log {
			table.Row(style.Dim(string(line.Level)), console.Safe(line.Message))
		}
		blocks = append(blocks, style.Bold("Log")+"\n"+table.String())
	}
	if r.Error == "" {
		blocks = append(blocks, style.Bold("Tags")+"\n"+r.difference(style))
	}
	if len(r.PropertyChanges) > 0 {
		blocks = append(blocks, style.Bold("Custom properties")+"\n"+editLines(r.PropertyChanges, style))
	}
	if len(r.ResourceNames) > 0 {
		blocks = append(blocks, style.Bold("Names")+"\n  "+console.Safe(strings.Join(r.ResourceNames, ", "))+"\n")
	}
	_, err := io.WriteString(c.Stdout, strings.Join(blocks, "\n"))
	return err
}

func (r result) difference(style console.Styles) string {
	var out strings.Builder
	for _, t := range tag.Union(r.before, r.Tags) {
		text := console.Pair(t)
		switch {
		case !slices.Contains(r.Tags, t):
			text = style.Bad("- " + text)
		case !slices.Contains(r.before, t):
			text = style.Good("+ " + text)
		default:
			text = "  " + text
		}
		out.WriteString("  " + text + "\n")
	}
	if len(r.Changes)+len(r.PropertyChanges)+len(r.ResourceNames) == 0 {
		out.WriteString("The script changed nothing.\n")
	}
	return out.String()
}

func editLines(edits []hook.Edit, style console.Styles) (lines string) {
	for _, edit := range edits {
		if edit.Delete {
			lines += "  " + style.Bad("- "+console.Safe(edit.Key)) + "\n"
		} else {
			lines += "  " + style.Good("+ "+console.Pair(tag.Tag{Key: edit.Key, Value: edit.Value})) + "\n"
		}
	}
	return lines
}
