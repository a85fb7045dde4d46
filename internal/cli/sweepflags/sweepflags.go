// Package sweepflags has the flags of the commands that try every choice of many
// templates, and finds those templates.
package sweepflags

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/inputflags"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/inventory"
)

// Flags say which projects and choices to try.
type Flags struct {
	console  *console.Console
	inputs   *inputflags.Flags
	projects []string
	limit    int
	// Remote is set if a server does the work, with its own property groups.
	Remote bool
}

// Add adds the flags to cmd.
func Add(c *console.Console, cmd *cobra.Command) *Flags {
	f := &Flags{console: c, inputs: inputflags.AddInputs(c, cmd)}
	cmd.Flags().StringArrayVar(&f.projects, "project", nil, "try only the project `NAME`; repeatable")
	cmd.Flags().IntVar(&f.limit, "max-combinations", choices.DefaultLimit, "the most combinations of inputs to try for one template")
	return f
}

// Job is the templates to work on, and how.
type Job struct {
	choices.Found
	Options choices.Options
	// Finish clears the progress line.
	Finish func()

	// headroom is never touched, so it takes no memory. It counts as live, and so
	// spares the many collections of a small heap that a sweep's garbage would start.
	headroom []byte
}

// Start reads the templates. A path that cannot be read stops no other: the
// caller reports Job.Problems once the rest is done.
func (f *Flags) Start(label string, paths []string, inv *inventory.Inventory) (*Job, error) {
	if f.limit < 1 {
		return nil, errors.New("--max-combinations must be at least 1")
	}
	given, err := f.inputs.Values()
	if err != nil {
		return nil, err
	}
	j := &Job{headroom: make([]byte, 96<<20)}
	j.Found = choices.Find(f.console.Stdin, paths...)
	for _, path := range j.PassedOver {
		f.console.Notef("%s: not a template; passed over", path)
	}
	if len(paths) > 0 && len(j.Files) == 0 {
		return nil, j.nothingToDo()
	}
	groups := choices.SiteOf(inv).Groups
	for _, path := range slices.Sorted(maps.Keys(given)) {
		if !f.Remote && !slices.ContainsFunc(j.Files, func(file *choices.File) bool { return file.Template == nil || file.Template.Declares(path, groups) }) {
			return nil, fmt.Errorf("no template has the input %q", path)
		}
	}
	j.Options = choices.Options{Projects: f.projects, Inputs: given, Limit: f.limit, Now: f.console.Now()}
	j.Options.Progress, j.Finish = f.console.Progress(label)
	return j, nil
}

func (j *Job) nothingToDo() error {
	if err := j.Problems.Err(); err != nil {
		return err
	}
	return errors.New("there is no template to check")
}

// Verdict is the command's result: bad input goes before an answer of no.
func (j *Job) Verdict(no bool) error {
	switch {
	case j.Problems.Err() != nil:
		return j.Problems.Err()
	case no:
		return console.ErrNo
	}
	return nil
}

// Sweep returns the job for a server. With no template of its own, it is of the
// stored ones. A file that could not be read joins the job's problems.
func (j *Job) Sweep() (apitypes.Sweep, error) {
	inputs, err := j.Options.Inputs.RevealJSON()
	req := apitypes.Sweep{Stored: len(j.Files) == 0, Projects: j.Options.Projects, Inputs: inputs, MaxCombinations: j.Options.Limit}
	for _, file := range j.Files {
		if file.Template == nil && file.Text == nil {
			j.Problems.Add(file.Problems...)
		} else {
			req.Templates = append(req.Templates, apitypes.File{Name: file.Name, Text: string(file.Text)})
		}
	}
	return req, err
}
