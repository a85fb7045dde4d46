package importcmd

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tagplane/tagplane/internal/base/atomicfile"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/provider/aria"
	"github.com/tagplane/tagplane/internal/provider/discover"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/inventory"
)

// prepare returns the text for out, having made sure that it loads and that it
// would replace nobody's work.
func prepare(inv *inventory.Inventory, out string) ([]byte, error) {
	text, err := discover.File(inv)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(out); err == nil && info.Mode().IsRegular() && info.Size() > 0 && out != "-" {
		old, err := source.Read(out, nil, source.Limit{Kind: "an inventory", MiB: 512})
		if err != nil {
			return nil, err
		}
		if !bytes.Contains(old.Text, []byte(discover.Header)) {
			return nil, fmt.Errorf("%s exists and was not written by an import; give --out another name", out)
		}
	}
	return text, nil
}

func write(c *console.Console, out string, text []byte) error {
	if out == "" || out == "-" {
		_, err := c.Stdout.Write(text)
		return err
	}
	if err := writeFile(out, text); err != nil {
		return fmt.Errorf("writing %s: %w", out, err)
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
