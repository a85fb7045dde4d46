package importcmd

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tagplane/tagplane/internal/base/atomicfile"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/provider/discover"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/inventory"
)

// prepare returns the text for out, having made sure that it loads and that it
// would replace nobody's work.
func prepare(inv *inventory.Inventory, out string) ([]byte, error) {
	text, err := discover.File(inv)
	if err != nil || out == "-" {
		return text, err
	}
	return text, checkReplaceable(out, "--out")
}

func withHeader(text []byte) []byte { return append([]byte(discover.Header+"\n"), text...) }

func checkReplaceable(path, flag string) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		old, err := source.Read(path, nil, source.Limit{Kind: "an inventory", MiB: 512})
		if err != nil {
			return err
		}
		if !bytes.Contains(old.Text, []byte(discover.Header)) {
			return fmt.Errorf("%s exists and was not written by an import; give %s another name", path, flag)
		}
	}
	return nil
}

func write(c *console.Console, out string, text []byte) error {
	if out == "" || out == "-" {
		_, err := c.Stdout.Write(text)
		return err
	}
	return writeAll([]file{{out, text}})
}

type file struct {
	path string
	text []byte
}

// writeAll makes every folder first, so that a wrong path leaves no file behind.
func writeAll(files []file) error {
	for _, f := range files {
		if err := os.MkdirAll(filepath.Dir(f.path), 0o755); err != nil {
			return fmt.Errorf("writing %s: %w", f.path, err)
		}
		if info, err := os.Stat(f.path); err == nil && info.IsDir() {
			return fmt.Errorf("%s is a folder; name a file in it", f.path)
		}
	}
	for _, f := range files {
		if err := atomicfile.Write(f.path, f.text, 0o644); err != nil {
			return fmt.Errorf("writing %s: %w", f.path, err)
		}
	}
	return nil
}
