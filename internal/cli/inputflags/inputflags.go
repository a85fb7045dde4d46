// Package inputflags has the flags that give a template its inputs.
package inputflags

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/template/expr"
)

// Flags are --input and --inputs, and perhaps --deployment and --requester.
type Flags struct {
	Deployment, Requester string

	console      *console.Console
	pairs, files []string
}

// Add adds all four flags to cmd.
func Add(c *console.Console, cmd *cobra.Command) *Flags {
	f := AddInputs(c, cmd)
	cmd.Flags().StringVar(&f.Deployment, "deployment", f.Deployment, "the deployment's `NAME`, for env.* and the standard tags")
	cmd.Flags().StringVar(&f.Requester, "requester", f.Requester, "the requester's `NAME`, for env.* and the standard tags")
	return f
}

// AddInputs adds only --input and --inputs to cmd.
func AddInputs(c *console.Console, cmd *cobra.Command) *Flags {
	f := &Flags{console: c, Deployment: template.DefaultDeployment, Requester: template.DefaultRequester}
	cmd.Flags().StringArrayVar(&f.pairs, "input", nil, "an input as `KEY=VALUE`, with JSON for an array or an object; repeatable")
	cmd.Flags().StringArrayVar(&f.files, "inputs", nil, "a YAML or JSON `FILE` of inputs; repeatable, and --input goes over it")
	// This fails only for a flag that is missing or already registered.
	_ = cmd.RegisterFlagCompletionFunc("input", complete)
	return f
}

// Options returns the inputs, the names, the time and a random seed. The caller
// adds what the inventory knows: Groups, Env.Org and Env.Project.
func (f *Flags) Options() (template.Options, error) { return f.options(expr.Text) }

// UntypedOptions is Options where no template says what type an input has: a
// pair's value is read as JSON if it is JSON.
func (f *Flags) UntypedOptions() (template.Options, error) {
	return f.options(func(text string) expr.Value {
		if v, err := expr.FromJSON(text); err == nil {
			return v
		}
		return expr.Text(text)
	})
}

func (f *Flags) options(value func(string) expr.Value) (template.Options, error) {
	values, err := f.read(value)
	env := template.Env{Deployment: f.Deployment, Requester: f.Requester}
	return template.Options{Inputs: values, Env: env, Now: f.console.Now(), Seed: rand.Text()}, err
}

// Values reads the files and then the pairs. A later value replaces an earlier one.
func (f *Flags) Values() (template.Values, error) { return f.read(expr.Text) }

// JSON returns Values as a server takes them, secrets included.
func (f *Flags) JSON() (json.RawMessage, error) {
	values, err := f.Values()
	if err != nil {
		return nil, err
	}
	return values.RevealJSON()
}

func (f *Flags) read(value func(string) expr.Value) (template.Values, error) {
	values := template.Values{}
	for _, path := range f.files {
		read, err := f.readFile(path)
		if err != nil {
			return nil, err
		}
		maps.Copy(values, read)
	}
	for i, pair := range f.pairs {
		key, text, found := strings.Cut(pair, "=")
		if key = strings.TrimSpace(key); !found || key == "" {
			// The argument is not repeated, as it may be a password without its key.
			return nil, fmt.Errorf("--input takes KEY=VALUE, which number %d is not", i+1)
		}
		values[key] = value(strings.ToValidUTF8(text, "\uFFFD"))
	}
	return values, nil
}

func (f *Flags) readFile(path string) (template.Values, error) {
	file, err := source.Read(path, f.console.Stdin, source.Limit{Kind: "a file of inputs", MiB: template.Limit.MiB})
	if err != nil {
		return nil, err
	}
	if path == "-" && len(file.Text) == 0 {
		// A command that failed leaves an empty pipe, which must not answer for the defaults.
		return nil, errors.New("--inputs - found nothing on standard input")
	}
	values, warnings, err := template.ValuesFromFile(file)
	f.console.Warn(warnings...)
	return values, err
}

// complete offers the inputs of the template that is already on the command line, and their choices.
func complete(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	t, err := template.Read(args[0], nil)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var offers []string
	key, _, hasKey := strings.Cut(typed, "=")
	for _, in := range t.Inputs(nil) {
		if !hasKey {
			offers = append(offers, in.Name+"=")
		}
		for _, option := range in.Options {
			if hasKey && in.Name == key && !in.Encrypted {
				offers = append(offers, key+"="+option.Value.String())
			}
		}
	}
	if hasKey {
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
	return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}
