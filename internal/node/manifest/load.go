package manifest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/kubeapi"
	"github.com/tagplane/tagplane/internal/source"
)

// Load reads files, the YAML and JSON files under folders, and "-" for stdin.
func Load(stdin io.Reader, paths ...string) (objects []Object, problems diag.List) {
	for _, path := range paths {
		before := len(objects) + len(problems)
		for _, name := range expand(path, &problems) {
			file, err := source.Read(name, stdin, source.Limit{Kind: "manifests", MiB: 256})
			if err != nil {
				problems.Add(diag.From(err)...)
				continue
			}
			some, more := Parse(file)
			objects, problems = append(objects, some...), append(problems, more...)
		}
		// A failed kubectl leaves an empty file or pipe, which must not pass for a clean cluster.
		if len(objects)+len(problems) == before {
			if path == "-" {
				path = source.StdinName
			}
			problems.Errorf(diag.Pos{File: path}, "holds no Kubernetes object")
		}
	}
	return objects, problems
}

func expand(path string, problems *diag.List) []string {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}
	}
	var names []string
	// The separator makes the walk follow a link to a folder. Each error is collected on the way.
	root := strings.TrimSuffix(path, string(filepath.Separator)) + string(filepath.Separator)
	_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		switch hidden := name != root && strings.HasPrefix(filepath.Base(name), "."); {
		case err != nil:
			problems.Add(source.Unreadable(name, err))
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			names = append(names, name)
		}
		return nil
	})
	return names
}

// List reads a collection from a cluster.
func List(ctx context.Context, client *kubeapi.Client, kind catalog.Kind, path string) ([]Object, error) {
	items, err := kubeapi.List[json.RawMessage](ctx, client, path, "")
	if err != nil {
		return nil, fmt.Errorf("listing %ss: %w", kind, err)
	}
	objects := make([]Object, len(items))
	for i, item := range items {
		tree, problems := source.File{Text: item}.Document("an object")
		if problems.Err() == nil {
			objects[i] = newObject(kind, tree, &problems)
		}
		if err := problems.Err(); err != nil {
			return nil, fmt.Errorf("reading a %s: %w", kind, err)
		}
	}
	return objects, nil
}
