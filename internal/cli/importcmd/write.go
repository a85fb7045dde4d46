package importcmd

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tagplane/tagplane/internal/atomicfile"
	"github.com/tagplane/tagplane/internal/provider/aria"
)

// write puts the inventory last, so that it is there only if the templates are.
func (job *ariaImport) write(inventory []byte, templates []aria.Template) error {
	if job.templates != "" {
		if err := job.writeTemplates(templates); err != nil {
			return fmt.Errorf("writing the templates: %w", err)
		}
	}
	if job.out == "" || job.out == "-" {
		_, err := job.console.Stdout.Write(inventory)
		return err
	}
	if err := writeFile(job.out, inventory); err != nil {
		return fmt.Errorf("writing %s: %w", job.out, err)
	}
	return nil
}

func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return atomicfile.Write(path, data, 0o644)
}

// writeTemplates deletes nothing: a file that Aria does not have may be someone's work.
func (job *ariaImport) writeTemplates(templates []aria.Template) error {
	if err := os.MkdirAll(job.templates, 0o755); err != nil {
		return err
	}
	before, err := os.ReadDir(job.templates)
	if err != nil {
		return err
	}
	for _, template := range templates {
		if err := writeFile(filepath.Join(job.templates, template.File), []byte(template.Text)); err != nil {
			return err
		}
	}
	for _, entry := range before {
		imported := slices.ContainsFunc(templates, func(t aria.Template) bool { return t.File == entry.Name() })
		if !imported && filepath.Ext(entry.Name()) == ".yaml" {
			job.console.Notef("%s is not in Aria; it was left as it is", filepath.Join(job.templates, entry.Name()))
		}
	}
	return nil
}
