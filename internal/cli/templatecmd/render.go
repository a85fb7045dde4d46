package templatecmd

import (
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
	"github.com/tagplane/tagplane/internal/source"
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
	inputs, around := inputflags.Add(c, cmd), addSurroundings(c, cmd)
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
		return writeYAML(c, evaluation)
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
func writeYAML(c *console.Console, evaluation *template.Evaluation) error {
	var out strings.Builder
	var failure error
	write := func(indent, key string, value *yaml.Node) {
		data, err := yaml.Dump(mapping(text(key), value), yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1), yaml.WithUnicode(true))
		failure = errors.Join(failure, err)
		for line := range strings.Lines(string(data)) {
			if line != "\n" {
				out.WriteString(indent)
			}
			out.WriteString(line)
		}
	}
	if inputs := evaluation.Inputs(); len(inputs.Keys()) > 0 {
		write("", "inputs", toYAML(inputs.Node()))
	}
	if len(evaluation.Instances) == 0 {
		write("", "resources", mapping())
	} else {
		out.WriteString("resources:\n")
	}
	for _, in := range evaluation.Instances {
		entry := mapping(text("type"), text(string(in.Type)))
		if len(in.DependsOn) > 0 {
			names := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
			for _, name := range in.DependsOn {
				names.Content = append(names.Content, text(name))
			}
			entry.Content = append(entry.Content, text("dependsOn"), names)
		}
		entry.Content = append(entry.Content, text("properties"), toYAML(in.Properties()))
		write("  ", in.ID.String(), entry)
	}
	if outputs := evaluation.Outputs(); len(outputs.Keys()) > 0 {
		write("", "outputs", toYAML(outputs.Node()))
	}
	if failure != nil {
		return failure
	}
	_, err := io.WriteString(c.Stdout, out.String())
	return err
}

func mapping(content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: content}
}

func text(value string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
	if strings.ContainsFunc(value, func(r rune) bool { return unicode.Is(unicode.Bidi_Control, r) }) {
		n.Value = console.Safe(value)
	}
	return n
}

func toYAML(n *source.Node) *yaml.Node {
	switch n.Kind {
	case source.Map:
		out := mapping()
		for _, field := range n.Fields {
			out.Content = append(out.Content, text(field.Key), toYAML(field.Value))
		}
		return out
	case source.List:
		out := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range n.Items {
			out.Content = append(out.Content, toYAML(item))
		}
		return out
	case source.String:
		return text(n.Text)
	case source.Null:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text}
}
