package tagscmd

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/base/atomicfile"
	"github.com/tagplane/tagplane/internal/check/choices"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/provider/discover"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/tagsync/rename"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
)

// renaming is one run of "tags rename".
type renaming struct {
	*console.Console
	format                  *console.Format
	inventory               *console.InventoryFlag
	templates, expectations []string
	rule                    string
	limit                   int
	write, force            bool

	// read has each file's bytes, as they were planned on.
	read map[string][]byte
}

type renameReport struct {
	*rename.Plan
	Written bool `json:"written"`
}

func renameCommand(c *console.Console) *cobra.Command {
	r := &renaming{Console: c, read: map[string][]byte{}}
	cmd := &cobra.Command{
		Use:   "rename OLD=NEW... --templates DIR",
		Short: "Rename a tag or a key in the inventory and the templates, with a proof",
		Long: `Rename a tag or a key wherever it is offered or asked for, show the edits, and
prove that every choice of every template keeps its possible places.

--write makes the edits, in all files or none, and changes no other byte. What
an import wrote is not edited: it gets steps, in an order that breaks no request.

Exit 0 if it is proved and nothing is left to do by hand, else 1.`,
		Example: `  tagplane tags rename env:prod=env:live -i inventory/ --templates templates/
  tagplane tags rename env=stage -i inventory/ --templates templates/ --write`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return r.run(cmd.Context(), args) },
	}
	r.format = console.FormatFlag(cmd, console.Text, console.JSON)
	r.inventory = c.InventoryFlag(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&r.templates, "templates", nil, "a `PATH` to a template or a folder of them; repeatable (required)")
	flags.StringArrayVar(&r.expectations, "expectations", nil, "an expectations `FILE` that is not among the templates; repeatable")
	flags.StringVar(&r.rule, "rule", "", "with --write, save the rule for live resources as a new `FILE`")
	flags.IntVar(&r.limit, "max-combinations", choices.DefaultLimit, "the most combinations of inputs to try for one template")
	flags.BoolVar(&r.write, "write", false, "make the edits, if the proof holds")
	flags.BoolVar(&r.force, "force", false, "with --write, make them even if it does not")
	return cmd
}

func (r *renaming) run(ctx context.Context, args []string) error {
	pairs, err := rename.Parse(args...)
	if err = cmp.Or(err, r.checkFlags()); err != nil {
		return err
	}
	estate, err := r.estate()
	if err != nil {
		return err
	}
	progress, finish := r.Progress("proving")
	plan, err := rename.Make(ctx, pairs, estate, choices.Options{Limit: r.limit, Now: r.Now(), Progress: progress})
	if finish(); err != nil {
		return err
	}
	r.Warn(plan.Warnings...)
	report := renameReport{Plan: plan, Written: r.write && (plan.Proved || r.force)}
	if report.Written && r.Strict() && r.Warnings() > 0 {
		return console.No(errors.New("--strict is set and there are warnings, so nothing was written"))
	}
	if report.Written {
		if err := r.save(plan); err != nil {
			return fmt.Errorf("nothing was written: %w", err)
		}
	}
	if *r.format == console.JSON {
		err = r.JSON(report)
	} else {
		_, err = io.WriteString(r.Stdout, r.text(report))
	}
	if err == nil && (!plan.Proved || len(plan.Manual) > 0) {
		return console.ErrNo
	}
	return err
}

func (r *renaming) checkFlags() error {
	switch {
	case !r.inventory.Given():
		return errors.New("an inventory is needed: give -i PATH, or set TAGPLANE_INVENTORY")
	case len(r.templates) == 0:
		return errors.New("give --templates DIR: a rename is proved on the templates that ask for the tag")
	case slices.Contains(slices.Concat(r.inventory.Paths(), r.templates, r.expectations), "-"):
		return errors.New("a rename edits files, so none of them can be standard input")
	case !r.write && (r.force || r.rule != ""):
		return errors.New("--force and --rule go with --write")
	case r.limit < 1:
		return errors.New("--max-combinations must be at least 1")
	}
	return nil
}

// estate fails on a path that cannot be read: a rename that missed it would break it.
func (r *renaming) estate() (estate rename.Estate, err error) {
	files, err := inventory.ReadFiles(nil, r.inventory.Paths()...)
	if err != nil {
		return estate, err
	}
	if estate.Inventory, err = inventory.LoadFiles(files...); err != nil {
		return estate, err
	}
	r.Warn(estate.Inventory.Warnings...)
	for _, file := range files {
		estate.InventoryFiles = append(estate.InventoryFiles, r.keep(file.Name, file.Data))
	}
	found := choices.Find(nil, r.templates...)
	if err := found.Problems.Err(); err != nil {
		return estate, err
	}
	if len(found.Files) == 0 {
		return estate, errors.New("--templates holds no template")
	}
	for _, parsed := range found.Files {
		if parsed.Template == nil && slices.Contains(r.templates, parsed.Name) {
			return estate, parsed.Problems.Err()
		}
		_, data, err := source.ReadBytes(parsed.Name, nil, template.Limit)
		if err != nil {
			return estate, err
		}
		estate.Templates = append(estate.Templates, rename.Template{File: r.keep(parsed.Name, data), Parsed: parsed})
	}
	estate.Expectations, err = r.expectationFiles(found.PassedOver)
	return estate, err
}

// expectationFiles returns those that were named, and those among other files.
func (r *renaming) expectationFiles(others []string) (files []rename.File, _ error) {
	for _, path := range slices.Concat(r.expectations, others) {
		name, data, err := source.ReadBytes(path, nil, source.Limit{Kind: "an expectations file", MiB: template.Limit.MiB})
		if err != nil {
			return nil, err
		}
		text, _ := source.Decode(name, data)
		root, problems := text.Document("an expectations file")
		switch _, known := r.read[name]; {
		case known:
		case root.Get("expectations") != nil:
			files = append(files, r.keep(name, data))
		case slices.Contains(r.expectations, path):
			return nil, cmp.Or(problems.Err(), fmt.Errorf("%s has no expectations", path))
		default:
			r.Notef("%s: not a template; passed over", path)
		}
	}
	return files, nil
}

func (r *renaming) keep(name string, data []byte) rename.File {
	r.read[name] = data
	text, _ := source.Decode(name, data) // whoever reads it reports that
	return rename.File{Name: name, Data: data, Imported: bytes.Contains(text.Text, []byte(discover.Header))}
}

func (r *renaming) save(plan *rename.Plan) error {
	var changes []atomicfile.Change
	for _, file := range plan.Files {
		changes = append(changes, atomicfile.Change{Path: file.Name, Before: r.read[file.Name], After: file.Data})
	}
	if r.rule != "" {
		changes = append(changes, atomicfile.Change{Path: r.rule, After: []byte(plan.Rule)})
	}
	return atomicfile.ReplaceAll(changes)
}
