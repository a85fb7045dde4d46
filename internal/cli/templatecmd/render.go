package templatecmd

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v4"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/inputflags"
	"github.com/tagplane/tagplane/internal/source/yamlout"
	"github.com/tagplane/tagplane/internal/template"
)

// maxRenderedMiB bounds the output: instances share values, and writing them out does not.
const maxRenderedMiB = 256

func renderCommand(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render TEMPLATE",
		Short: "Print a template with its inputs and expressions evaluated",
		Long: `Print a template with its inputs and expressions evaluated, one entry for each
instance. Secrets are hidden, and what is not known yet says what it waits for.

An inventory is needed only for property groups.`,
		Example: `  tagplane render web.yaml --input size=large
  tagplane render web.yaml --inputs prod.yaml -i inventory.yaml -o json`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeTemplates,
	}
	inputs := inputflags.Add(c, cmd)
	around := addSurroundings(c, cmd)
	format := console.FormatFlag(cmd, console.Text, console.JSON)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		t, err := template.Read(args[0], c.Stdin)
		if err != nil {
			return err
		}
		options, err := inputs.Options()
		if err == nil {
			err = around.apply(&options)
		}
		if err != nil {
			return err
		}
		evaluation, err := t.Evaluate(options)
		if c.Warn(evaluation.Warnings...); err != nil {
			return err
		}
		if evaluation.Size() > maxRenderedMiB<<20 {
			return diag.Errorf(diag.Pos{File: t.File}, "written out, the template would be over the limit of %d MiB", maxRenderedMiB)
		}
		if *format == console.JSON {
			return c.JSON(newDocument(evaluation))
		}
		return writeYAML(c.Stdout, evaluation)
	}
	return cmd
}

type document struct {
	Inputs    json.RawMessage `json:"inputs"`
	Resources []instance      `json:"resources"`
	Outputs   json.RawMessage `json:"outputs"`
}

type instance struct {
	Name       string          `json:"name"`
	Type       string          `json:"type"`
	DependsOn  []string        `json:"dependsOn,omitempty"`
	Properties json.RawMessage `json:"properties"`
}

func newDocument(evaluation *template.Evaluation) document {
	doc := document{Inputs: evaluation.Inputs().Node().JSON(), Resources: []instance{}, Outputs: evaluation.Outputs().Node().JSON()}
	for _, in := range evaluation.Instances {
		doc.Resources = append(doc.Resources, instance{in.ID.String(), string(in.Type), in.DependsOn, in.Properties().JSON()})
	}
	return doc
}

// writeYAML writes the shape of a template, an instance at a time.
func writeYAML(w io.Writer, evaluation *template.Evaluation) error {
	out := bufio.NewWriter(w)
	var failure error
	write := func(indent, key string, value *yaml.Node) {
		data, err := yamlout.Entry(key, value)
		failure = errors.Join(failure, err)
		for line := range strings.Lines(string(data)) {
			// YAML escapes every other character that could mislead on a terminal.
			if strings.ContainsFunc(line, func(r rune) bool { return unicode.Is(unicode.Bidi_Control, r) }) {
				line = console.Safe(strings.TrimSuffix(line, "\n")) + "\n"
			}
			if line != "\n" {
				line = indent + line
			}
			_, _ = out.WriteString(line) // Flush reports the error
		}
	}
	if inputs := evaluation.Inputs(); len(inputs.Keys()) > 0 {
		write("", "inputs", yamlout.Tree(inputs.Node()))
	}
	if len(evaluation.Instances) == 0 {
		write("", "resources", yamlout.Map())
	} else {
		_, _ = out.WriteString("resources:\n")
	}
	for _, in := range evaluation.Instances {
		write("  ", in.ID.String(), instanceYAML(in))
	}
	if outputs := evaluation.Outputs(); len(outputs.Keys()) > 0 {
		write("", "outputs", yamlout.Tree(outputs.Node()))
	}
	return errors.Join(failure, out.Flush())
}

func instanceYAML(in template.Instance) *yaml.Node {
	content := []*yaml.Node{yamlout.Text("type"), yamlout.Text(string(in.Type))}
	if len(in.DependsOn) > 0 {
		names := yamlout.List()
		for _, name := range in.DependsOn {
			names.Content = append(names.Content, yamlout.Text(name))
		}
		content = append(content, yamlout.Text("dependsOn"), yamlout.Compact(names))
	}
	return yamlout.Map(append(content, yamlout.Text("properties"), yamlout.Tree(in.Properties()))...)
}
