// Package host reaches a machine's files and programs: this machine's, those of
// a host that is mounted into a container, or a saved copy of its files.
//
// Every name is a path as the host sees it, and so is every path in an error.
package host

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	maxFileBytes = 8 << 20
	maxLinks     = 40 // as in Linux
)

// APIServerManifest is the static Pod that makes a host a control plane.
const APIServerManifest = "/etc/kubernetes/manifests/kube-apiserver.yaml"

// Host is the tree of files under one root.
type Host struct {
	root  string
	tools []string
}

// Open returns the host whose files are under root. If tools names folders,
// programs are run from those and not from the host.
func Open(root string, tools []string) (*Host, error) {
	absolute, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(absolute)
	if err != nil {
		return nil, fmt.Errorf("the host's root cannot be read: %w", Named(root, err))
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("the host's root must be a folder, and %s is a file; unpack an archive first", root)
	}
	return &Host{root: absolute, tools: tools}, nil
}

// IsLocal reports whether the host's root is that of this process.
func (h *Host) IsLocal() bool { return h.root == "/" }

// Locate returns where this process finds a file of the host, which need not
// exist. Symbolic links are followed as the host would: an absolute one starts
// at the host's root, and none leads out of it.
func (h *Host) Locate(name string) (string, error) {
	done := "/"
	todo := strings.Split(name, "/")
	for links := 0; len(todo) > 0; {
		next := path.Join(done, todo[0])
		todo = todo[1:]
		target, err := os.Readlink(filepath.Join(h.root, next))
		if err != nil {
			done = next // no link; whoever opens the file meets any other error again
			continue
		}
		if links++; links > maxLinks {
			return "", Named(name, syscall.ELOOP)
		}
		if path.IsAbs(target) {
			done = "/"
		}
		todo = append(strings.Split(target, "/"), todo...)
	}
	return filepath.Join(h.root, done), nil
}

// Named returns err as an error about the file called name.
func Named(name string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// Absent reports whether err says that a file is not there, as opposed to unreadable.
func Absent(err error) bool { return errors.Is(err, fs.ErrNotExist) }

func at[T any](h *Host, name string, do func(located string) (T, error)) (result T, err error) {
	located := name // under its own root, the kernel follows links rightly
	if !h.IsLocal() {
		if located, err = h.Locate(name); err != nil {
			return result, err
		}
	}
	result, err = do(located)
	return result, Named(name, err)
}

// Stat describes a file, following links.
func (h *Host) Stat(name string) (fs.FileInfo, error) { return at(h, name, os.Stat) }

// Exists reports whether a file can be seen.
func (h *Host) Exists(name string) bool {
	_, err := h.Stat(name)
	return err == nil
}

// Lstat describes a file, and returns its target if it is a symbolic link.
func (h *Host) Lstat(name string) (info fs.FileInfo, target string, err error) {
	folder, err := h.Locate(path.Dir(name))
	if err != nil {
		return nil, "", err
	}
	located := filepath.Join(folder, path.Base(name))
	if info, err = os.Lstat(located); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		target, err = os.Readlink(located)
	}
	return info, target, Named(name, err)
}

// List returns the sorted names in a folder.
func (h *Host) List(name string) ([]string, error) {
	entries, err := at(h, name, os.ReadDir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

// OpenFile opens a regular file. It refuses a pipe or a device, which could block for ever.
func (h *Host) OpenFile(name string) (*os.File, error) {
	return at(h, name, func(located string) (*os.File, error) {
		if info, err := os.Stat(located); err == nil && !info.Mode().IsRegular() {
			return nil, errors.New("not a regular file")
		}
		return os.Open(located)
	})
}

// Read returns the contents of a file of up to 8 MiB.
func (h *Host) Read(name string) ([]byte, error) {
	file, err := h.OpenFile(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(data) > maxFileBytes {
		err = fmt.Errorf("larger than %d MiB", maxFileBytes>>20)
	}
	return data, Named(name, err)
}

// Value returns the text of a file that holds one value, as those in /sys do.
func (h *Host) Value(name string) (string, error) {
	data, err := h.Read(name)
	return strings.Trim(string(data), " \t\r\n\x00\uFEFF"), err
}

// Glob returns the files that a pattern names. Only its last part may have wildcards.
func (h *Host) Glob(pattern string) ([]string, error) {
	folder, base := path.Split(pattern)
	if !strings.ContainsAny(base, "*?[") {
		return []string{pattern}, nil
	}
	names, err := h.List(path.Clean(folder))
	var found []string
	for _, name := range names {
		if ok, _ := path.Match(base, name); ok {
			found = append(found, folder+name)
		}
	}
	return found, err
}

// Patterns are paths that may have wildcards.
type Patterns []string

// Cover reports whether a pattern matches name or a folder above it.
func (p Patterns) Cover(name string) bool {
	for name = path.Clean(name); !p.Match(name); name = path.Dir(name) {
		if name == path.Dir(name) {
			return false
		}
	}
	return true
}

// Match reports whether a pattern matches name itself.
func (p Patterns) Match(name string) bool {
	for _, pattern := range p {
		if ok, _ := path.Match(pattern, name); ok || pattern == name {
			return true
		}
	}
	return false
}
