// Package bundle holds an inventory as it travels and is stored: its files as
// they were written, with the scripts that its hooks name.
package bundle

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/inventory"
)

// version 2 added Imports.
const version = 2

// File is a file's name, with forward slashes, and its bytes.
type File struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

// Bundle is all that is needed to read an inventory.
type Bundle struct {
	Files   []File   `json:"files"`
	Scripts []File   `json:"scripts,omitempty"`
	Imports []Import `json:"imports,omitempty"`
}

// Read collects the inventory at paths from this machine's disk, and checks it.
func Read(stdin io.Reader, paths ...string) (Bundle, *inventory.Inventory, error) {
	files, err := inventory.ReadFiles(stdin, paths...)
	if err != nil {
		return Bundle{}, nil, err
	}
	inv, err := inventory.Parse(files...)
	if err != nil {
		return Bundle{}, nil, err
	}
	var b Bundle
	for _, file := range files {
		b.Files = append(b.Files, File{filepath.ToSlash(file.Name), file.Data})
	}
	err = inv.LoadScripts(func(path string) ([]byte, error) {
		if data, err := b.script(path); err == nil {
			return data, nil
		}
		_, data, err := source.ReadBytes(path, nil, source.ScriptLimit)
		b.Scripts = append(b.Scripts, File{filepath.ToSlash(path), data})
		return data, err
	})
	if err != nil {
		return Bundle{}, nil, err
	}
	return b, inv, nil
}

// Inventory reads the bundle. It never touches the file system, whatever the
// hooks name. A problem with the content is a diag.List.
func (b Bundle) Inventory() (*inventory.Inventory, error) {
	files := make([]inventory.File, len(b.Files))
	for i, file := range b.Files {
		files[i] = inventory.File(file)
	}
	inv, err := inventory.Parse(files...)
	if err == nil {
		err = inv.LoadScripts(b.script)
	}
	if err != nil {
		return nil, err
	}
	for _, found := range b.Imports {
		found.layOver(inv)
	}
	return inv, nil
}

func (b Bundle) script(path string) ([]byte, error) {
	for _, script := range b.Scripts {
		if filepath.Clean(script.Name) == filepath.Clean(path) {
			return script.Data, nil
		}
	}
	return nil, fmt.Errorf("%s was not sent with the inventory", path)
}

// With returns the bundle with one inventory file added or replaced.
func (b Bundle) With(file File) Bundle {
	b.Files = slices.DeleteFunc(slices.Clone(b.Files), func(f File) bool { return f.Name == file.Name })
	b.Files = append(b.Files, file)
	return b
}

// Digest is equal for bundles with the same files, in any order.
func (b Bundle) Digest() string {
	hash := sha256.New()
	for kind, files := range [][]File{b.Files, b.Scripts} {
		byName := func(x, y File) int { return cmp.Compare(x.Name, y.Name) }
		for _, file := range slices.SortedStableFunc(slices.Values(files), byName) {
			_, _ = fmt.Fprintf(hash, "%d %q %d\n%s", kind, file.Name, len(file.Data), file.Data)
		}
	}
	if len(b.Imports) > 0 {
		_ = json.NewEncoder(hash).Encode(b.Imports) // neither its types nor a hash can fail
	}
	return hex.EncodeToString(hash.Sum(nil))
}

type packed struct {
	Version int `json:"version"`
	Bundle
}

// Pack returns the stored form: compressed JSON.
func (b Bundle) Pack() ([]byte, error) {
	var buffer bytes.Buffer
	zipper := gzip.NewWriter(&buffer)
	err := errors.Join(json.NewEncoder(zipper).Encode(packed{version, b}), zipper.Close())
	return buffer.Bytes(), err
}

// Unpack undoes Pack.
func Unpack(data []byte) (Bundle, error) {
	unzipper, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return Bundle{}, err
	}
	var p packed
	if err := json.NewDecoder(unzipper).Decode(&p); err != nil {
		return Bundle{}, err
	}
	if p.Version > version {
		return Bundle{}, errors.New("it was stored by a newer tagplane")
	}
	return p.Bundle, nil
}
