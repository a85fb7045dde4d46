package manifest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/source"
)

// Load reads files, the YAML and JSON files under folders, and "-" for stdin.
func Load(stdin io.Reader, paths ...string) (objects []Object, problems diag.List) {
	for _, path := range paths {
		names, unlisted := source.Find([]string{path}, ".yaml", ".yml", ".json")
		problems.Add(unlisted...)
		empty := len(unlisted) == 0
		for _, name := range names {
			some, more := loadFile(stdin, name, name != path)
			objects = append(objects, some...)
			empty = empty && len(some) == 0 && more.Err() == nil
			problems.Add(more...)
		}
		// A failed kubectl leaves an empty file or pipe, which must not pass for a clean cluster.
		if empty {
			if path == "-" {
				path = source.StdinName
			}
			problems.Errorf(diag.Pos{File: path}, "holds no Kubernetes object")
		}
	}
	return objects, problems
}

func loadFile(stdin io.Reader, name string, amongOthers bool) ([]Object, diag.List) {
	file, err := source.Read(name, stdin, source.Limit{Kind: "manifests", MiB: 256})
	if err != nil {
		return nil, diag.From(err)
	}
	return parse(file, amongOthers)
}

// List reads a collection from a cluster, without the status of its objects.
func List(ctx context.Context, client *kube.Client, kind catalog.Kind, path string) ([]Object, error) {
	var objects []Object
	var problems diag.List
	err := kube.Each(ctx, client, path, kube.Query{}, func(item *json.RawMessage) {
		tree, unread := source.File{Text: *item}.Document("an object")
		if problems.Add(unread...); unread.Err() == nil {
			// A Node's status is most of it, and would cost a large cluster hundreds of megabytes.
			tree.Fields = slices.DeleteFunc(tree.Fields, func(field source.Field) bool { return field.Key == "status" })
			objects = append(objects, newObject(kind, tree, &problems))
		}
	})
	if err = cmp.Or(err, problems.Err()); err != nil {
		return nil, fmt.Errorf("listing %ss: %w", kind, err)
	}
	return objects, nil
}
