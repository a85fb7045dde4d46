// Package lintcmd is the commands that check templates and an inventory
// together: lint, impact, tags usage and schema.
package lintcmd

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/inputflags"
	"github.com/tagplane/tagplane/inventory"
)

// The formats that only these commands have.
const (
	sarifFormat    console.Format = "sarif"
	githubFormat   console.Format = "github"
	markdownFormat console.Format = "markdown"
	taxonomyFormat console.Format = "taxonomy"
)

// sweepFlags say which projects and choices to try.
type sweepFlags struct {
	console  *console.Console
	inputs   *inputflags.Flags
	projects []string
	limit    int
	// remote is set if a server does the work, with its own property groups.
	remote bool
}

func addSweepFlags(c *console.Console, cmd *cobra.Command) *sweepFlags {
	f := &sweepFlags{console: c, inputs: inputflags.AddInputs(c, cmd)}
	cmd.Flags().StringArrayVar(&f.projects, "project", nil, "try only the project `NAME`; repeatable")
	cmd.Flags().IntVar(&f.limit, "max-combinations", choices.DefaultLimit, "the most combinations of inputs to try for one template")
	return f
}

// job is the templates to work on, and how.
type job struct {
	choices.Found
	options choices.Options
	// finish clears the progress line.
	finish func()
}

// start reads the templates. A path that cannot be read stops no other: the
// caller reports job.Problems once the rest is done.
func (f *sweepFlags) start(label string, paths []string, inv *inventory.Inventory) (*job, error) {
	if f.limit < 1 {
		return nil, errors.New("--max-combinations must be at least 1")
	}
	given, err := f.inputs.Values()
	if err != nil {
		return nil, err
	}
	j := &job{Found: choices.Find(f.console.Stdin, paths...)}
	for _, path := range j.PassedOver {
		f.console.Notef("%s: not a template; passed over", path)
	}
	if len(paths) > 0 && len(j.Files) == 0 {
		return nil, j.nothingToDo()
	}
	groups := choices.SiteOf(inv).Groups
	for _, path := range slices.Sorted(maps.Keys(given)) {
		if !f.remote && !slices.ContainsFunc(j.Files, func(file *choices.File) bool { return file.Template == nil || file.Template.Declares(path, groups) }) {
			return nil, fmt.Errorf("no template has the input %q", path)
		}
	}
	j.options = choices.Options{Projects: f.projects, Inputs: given, Limit: f.limit, Now: f.console.Now()}
	j.options.Progress, j.finish = f.console.Progress(label)
	return j, nil
}

func (j *job) nothingToDo() error {
	if err := j.Problems.Err(); err != nil {
		return err
	}
	return errors.New("there is no template to check")
}

// verdict is the command's result: bad input goes before an answer of no.
func (j *job) verdict(no bool) error {
	switch {
	case j.Problems.Err() != nil:
		return j.Problems.Err()
	case no:
		return console.ErrNo
	}
	return nil
}

func printText(c *console.Console, text string) error {
	_, err := fmt.Fprint(c.Stdout, text)
	return err
}
