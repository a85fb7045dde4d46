package importcmd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/cli/ariaflags"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/provider/aria"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/source/directive"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/inventory"
)

type ariaImport struct {
	console               *console.Console
	source                *ariaflags.Flags
	out, templates, hooks string
	keepSecrets           bool
}

func ariaCommand(c *console.Console) *cobra.Command {
	job := &ariaImport{console: c}
	cmd := &cobra.Command{
		Use:   "aria (--url URL | --from DIR)",
		Short: "Import from Aria or VCF Automation, live or from saved replies",
		Long: `Import an organization of VMware Aria Automation or VCF Automation: its zones,
computes, profiles, projects, quotas and running machines, and if asked its
templates and scripts. Secrets in those are replaced by REDACTED.

Warnings say what could not be carried over. If a listing fails, nothing is
written.

` + ariaflags.Help,
		Example: `  tagplane import aria --url https://aria.example.com --org acme \
    --out inventory/aria.yaml --templates templates/
  tagplane import aria --from replies/ > inventory.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return job.run(cmd.Context()) },
	}
	job.source = ariaflags.Add(c, cmd)
	flags := cmd.Flags()
	flags.StringVar(&job.out, "out", "", "write the inventory to `FILE`, whole or not at all")
	flags.StringVar(&job.templates, "templates", "", "also write each template's draft and released versions into `DIR`")
	flags.StringVar(&job.hooks, "hooks", "", "also write the subscriptions' scripts, and a hooks.yaml, into `DIR`")
	flags.BoolVar(&job.keepSecrets, "keep-secrets", false, "redact nothing, and keep every custom property")
	return cmd
}

func (job *ariaImport) run(ctx context.Context) error {
	var result *aria.Result
	err := job.source.Use(func(source aria.Source) (err error) {
		progress, finish := job.console.Progress("importing")
		defer finish()
		result, err = aria.Import(ctx, source, aria.Options{
			Templates: job.templates != "", Hooks: job.hooks != "", KeepSecrets: job.keepSecrets, Progress: progress,
		})
		return err
	})
	if err != nil {
		return err
	}
	text, err := prepare(result.Inventory, job.out)
	if err != nil {
		return err
	}
	job.console.Warn(result.Warnings...)
	templates, templatesErr := job.templateFiles(result.Templates)
	hooks, hooksErr := job.hookFiles(result)
	if err := errors.Join(templatesErr, hooksErr); err != nil {
		return err
	}
	files := slices.Concat(templates, hooks)
	toStdout := job.out == "" || job.out == "-"
	if !toStdout {
		files = append(files, file{job.out, text})
	}
	if err := writeAll(files); err != nil {
		return err
	}
	if toStdout {
		if _, err := job.console.Stdout.Write(text); err != nil {
			return err
		}
	}
	job.noteOthers(templates)
	job.summarize(result)
	return nil
}

// templateFiles carries over the comments that people added to the last import's.
func (job *ariaImport) templateFiles(templates []aria.Template) ([]file, error) {
	var files []file
	for _, t := range templates {
		path := filepath.Join(job.templates, t.Name)
		job.warnOfSecrets(path, t.File)
		var before source.File
		if _, err := os.Stat(path); err == nil {
			if before, err = source.Read(path, nil, template.Limit); err != nil {
				return nil, err
			}
		}
		// The last line is the last import's own if it is one that this could write.
		if rest, project, ok := directive.CutProject(string(before.Text)); ok && (project == t.Project || t.Project != "" && !t.Shared) {
			before.Text = []byte(rest)
		}
		text, problems := directive.Carry(before, t.Text)
		job.console.Warn(problems...)
		if t.Project != "" && !t.Shared {
			text = directive.WithProjects(text, t.Project)
		}
		files = append(files, file{path, []byte(text)})
	}
	return files, nil
}

func (job *ariaImport) hookFiles(result *aria.Result) ([]file, error) {
	if job.hooks == "" {
		return nil, nil
	}
	var files []file
	for _, script := range result.Scripts {
		path := filepath.Join(job.hooks, script.Name)
		job.warnOfSecrets(path, script)
		files = append(files, file{path, []byte(script.Text)})
	}
	path := filepath.Join(job.hooks, "hooks.yaml")
	text, err := (&inventory.Inventory{Hooks: result.Hooks}).YAML()
	return append(files, file{path, withHeader(text)}), errors.Join(err, checkReplaceable(path, "--hooks"))
}

func (job *ariaImport) warnOfSecrets(path string, f aria.File) {
	for _, line := range f.Redacted {
		job.console.Warn(diag.Warningf(diag.Pos{File: path, Line: line}, "a secret is written here in Aria; this copy has REDACTED in its place"))
	}
}

// noteOthers deletes nothing: a file that Aria does not have may be someone's work.
func (job *ariaImport) noteOthers(templates []file) {
	if job.templates == "" {
		return
	}
	written := map[string]bool{}
	for _, f := range templates {
		written[f.path] = true
	}
	names, _ := fs.Glob(os.DirFS(job.templates), "*.yaml") // the pattern is valid
	for _, name := range names {
		if path := filepath.Join(job.templates, name); !written[path] {
			job.console.Notef("%s is not in Aria; it was left as it is", path)
		}
	}
}

func (job *ariaImport) summarize(result *aria.Result) {
	inv := result.Inventory
	var counts []string
	for _, kind := range []inventory.Kind{inventory.Accounts, inventory.Zones, inventory.Computes, inventory.Projects, inventory.Machines} {
		counts = append(counts, words.Count(inv.Count(kind), kind.Noun()))
	}
	if job.templates != "" {
		counts = append(counts, words.Count(len(result.Templates), "template file"))
	}
	if job.hooks != "" {
		counts = append(counts, words.Count(len(result.Hooks), "hook"))
	}
	job.console.Notef("imported %s", strings.Join(counts, ", "))
	var imports []string
	for _, account := range inv.Accounts {
		if account.Type == inventory.VSphere || account.Type == inventory.VMC {
			imports = append(imports, fmt.Sprintf("\ntagplane import %s --account %s ...", account.Type, words.Shell(account.Name)))
		}
	}
	if len(imports) > 0 {
		job.console.Notef("for capacity and reach, import each vCenter into the same folder:%s", strings.Join(imports, ""))
	}
}
