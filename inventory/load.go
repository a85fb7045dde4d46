package inventory

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
)

var fileLimit = source.Limit{Kind: "an inventory", MiB: 512}

// File is the name and content of one inventory file. The name is what problems
// call it, and what a hook's file is relative to.
type File struct {
	Name string
	Data []byte
}

// Load reads files, and every YAML and JSON file below folders, as one
// inventory, with its hooks' scripts. If anything is wrong, the error is a
// [diag.List] of every problem. A file may be up to 512 MiB.
func Load(paths ...string) (*Inventory, error) {
	files, err := ReadFiles(nil, paths...)
	if err != nil {
		return nil, err
	}
	return LoadFiles(files...)
}

// LoadFiles is Load for files that have been read already: it parses them, and
// reads their hooks' scripts from the file system.
func LoadFiles(files ...File) (*Inventory, error) {
	inv, err := Parse(files...)
	if err != nil {
		return nil, err
	}
	err = inv.LoadScripts(func(path string) ([]byte, error) {
		_, data, err := source.ReadBytes(path, nil, source.ScriptLimit)
		return data, err
	})
	if err != nil {
		return nil, err
	}
	return inv, nil
}

// ReadFiles reads the named files, and every YAML and JSON file below the named
// folders, each once. The path "-" stands for stdin, unless that is nil.
func ReadFiles(stdin io.Reader, paths ...string) ([]File, error) {
	found, problems := source.Find(paths, ".yaml", ".yml", ".json")
	files := make([]File, 0, len(found))
	for _, path := range found {
		name, data, err := source.ReadBytes(path, stdin, fileLimit)
		problems.Add(diag.From(err)...)
		files = append(files, File{name, data})
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return files, nil
}

// Parse merges files, in whatever order, into one inventory. Each is YAML or
// JSON whatever its name. An object that is in several becomes one: its lists are
// united, and two values of one field are an error. Aria's import and those of
// its clouds also merge by id. Errors are as for Load.
//
// It touches no file system, so hooks that name a file have no script until
// LoadScripts.
func Parse(files ...File) (*Inventory, error) {
	r := newReader()
	r.readFiles(files)
	if r.empty && r.problems.Err() == nil {
		var pos diag.Pos
		if len(files) > 0 {
			pos = diag.Pos{File: files[0].Name, Line: 1, Column: 1}
		}
		r.problems.Errorf(pos, "the inventory is empty; `tagplane init TEMPLATE` prints one to start from")
	}
	// What a broken file defines is unknown, so every reference to it would be
	// reported too.
	if !r.incomplete {
		r.validate()
	}
	if err := r.problems.Err(); err != nil {
		return nil, err
	}
	r.inv.sort()
	r.inv.Warnings = r.problems.Sorted()
	return r.inv, nil
}

// LoadScripts fills in the Script of each hook that names a file. It calls read
// with the path as seen from where the inventory's own files were named.
func (inv *Inventory) LoadScripts(read func(path string) ([]byte, error)) error {
	var problems diag.List
	for i := range inv.Hooks {
		hook := &inv.Hooks[i]
		if hook.File == "" {
			continue
		}
		data, err := read(hook.ScriptPos.File)
		if err != nil {
			problems.Errorf(hook.Pos, "the script of hook %q: %v", hook.Name, err)
			continue
		}
		file, err := source.Decode(hook.ScriptPos.File, data)
		problems.Add(diag.From(err)...)
		hook.Script = string(file.Text)
	}
	return problems.Err()
}

// scriptPath resolves a hook's file against the inventory file that names it.
func scriptPath(inventoryFile, file string) string {
	file = filepath.FromSlash(strings.ReplaceAll(file, `\`, "/"))
	if filepath.IsAbs(file) || os.IsPathSeparator(file[0]) {
		return file
	}
	return filepath.Join(filepath.Dir(inventoryFile), file)
}
