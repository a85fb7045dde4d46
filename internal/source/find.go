package source

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
)

// Find returns the named files, and the files below the named folders whose
// names have one of the extensions. It follows symbolic links and lists each
// file once, however many ways lead to it. "-" is kept as it is.
func Find(paths []string, extensions ...string) ([]string, diag.List) {
	f := finder{extensions: extensions, seen: map[string]bool{}}
	for _, path := range paths {
		matched := f.matched
		if f.visit(path, true); f.matched == matched {
			f.problems.Errorf(diag.Pos{File: path}, "the folder holds no %s file", strings.Join(extensions, " or "))
		}
	}
	return f.files, f.problems
}

type finder struct {
	extensions []string
	seen       map[string]bool
	matched    int
	files      []string
	problems   diag.List
}

func (f *finder) visit(path string, named bool) {
	info, err := os.Stat(path)
	isFolder := err == nil && info.IsDir() && path != "-"
	if !isFolder && !named && !slices.Contains(f.extensions, strings.ToLower(filepath.Ext(path))) {
		return
	}
	identity := path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		identity, _ = filepath.Abs(resolved)
	}
	again := f.seen[identity]
	f.seen[identity] = true
	if !isFolder || again && named {
		f.matched++
	}
	switch {
	case again:
	case isFolder:
		f.visitFolder(path)
	default:
		f.files = append(f.files, path) // reading it reports an error from Stat
	}
}

func (f *finder) visitFolder(path string) {
	entries, err := os.ReadDir(path)
	if err != nil {
		f.matched++
		f.problems.Add(Unreadable(path, err))
	}
	for _, entry := range entries {
		// Not the user's files: git's own, macOS's resource forks, and the
		// internals of a mounted ConfigMap.
		if name := entry.Name(); name != ".git" && !strings.HasPrefix(name, "._") && !strings.HasPrefix(name, "..") {
			f.visit(filepath.Join(path, name), false)
		}
	}
}
