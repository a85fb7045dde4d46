package blob

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Prefix selects blobs by the start of their names.
type Prefix struct {
	Text string
	// Partial lets Text end inside a path segment.
	Partial bool
}

// Validate refuses the prefix that an unset shell variable leaves.
func (p Prefix) Validate() error {
	if strings.Trim(p.Text, "/ \t") == "" {
		return errors.New("the prefix is empty; name the folder or the blob to delete")
	}
	return nil
}

// Matches reports whether the prefix selects the blob called name.
func (p Prefix) Matches(name string) bool {
	rest, ok := strings.CutPrefix(name, p.Text)
	return ok && (p.Partial || rest == "" || rest[0] == '/' || strings.HasSuffix(p.Text, "/"))
}

// Selection is what a prefix finds in a container.
type Selection struct {
	Blobs []Blob
	// Ambiguous is set if a partial prefix was refused, because it reaches into two
	// top folders or ends inside a cluster's name.
	Ambiguous bool
	// Near, if there are no Blobs, has what may have been meant, by name.
	Near []Folder
}

// Folder sums up the blobs under a name that ends in "/", or is one blob.
type Folder struct {
	Name        string    `json:"name"`
	Blobs       int       `json:"blobs"`
	NewestWrite time.Time `json:"newestWrite,omitzero"`
}

// backupFolder is where Gardener keeps a cluster's backups: ID--SHOOTUID/.
var backupFolder = regexp.MustCompile(`^([^/]+)--[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/$`)

// Cluster returns the technical ID of the Shoot whose backups the folder holds, or "".
func (f Folder) Cluster() string {
	if match := backupFolder.FindStringSubmatch(f.Name); match != nil {
		return match[1]
	}
	return ""
}

// Select lists the blobs that prefix selects, telling progress how many it has seen.
func Select(ctx context.Context, container Container, prefix Prefix, progress func(done, total int)) (Selection, error) {
	if err := prefix.Validate(); err != nil {
		return Selection{}, err
	}
	var selected []Blob
	seen := 0
	list := func(start string) ([]Folder, error) {
		found := folders{}
		err := container.List(ctx, start, func(b Blob) {
			if prefix.Matches(b.Name) {
				selected = append(selected, b)
			}
			found.add(b, strings.LastIndexByte(start, '/')+1)
			seen++
			progress(seen, 0)
		})
		return found.sorted(), err
	}
	near, err := list(prefix.Text)
	for _, wider := range slices.Compact([]string{prefix.Text, strings.TrimRight(prefix.Text, "/"), widen(prefix.Text)})[1:] {
		if err == nil && len(near) == 0 && wider != "" {
			near, err = list(wider)
			selected = nil // written since the first listing
		}
	}
	switch {
	case err != nil:
		return Selection{}, err
	case len(selected) == 0:
		return Selection{Near: near}, nil
	case prefix.isAmbiguous(near):
		return Selection{Ambiguous: true, Near: near}, nil
	}
	return Selection{Blobs: selected}, nil
}

// isAmbiguous takes all that starts with the prefix. Blobs in no folder count as one folder.
func (p Prefix) isAmbiguous(found []Folder) bool {
	if !p.Partial || strings.Contains(p.Text, "/") {
		return false
	}
	return slices.ContainsFunc(found, func(f Folder) bool {
		return strings.HasSuffix(f.Name, "/") && (len(found) > 1 || !strings.HasPrefix(p.Text, f.Cluster()))
	})
}

// widen drops the last part of a prefix: a path segment, a Shoot's UID or its name.
func widen(prefix string) string {
	prefix = strings.TrimRight(prefix, "/")
	return prefix[:max(strings.LastIndex(prefix, "/"), strings.LastIndex(prefix, "--"))+1]
}

type folders map[string]Folder

// add counts b under the path segment of its name that starts at offset.
func (fs folders) add(b Blob, offset int) {
	name := b.Name
	if end := strings.IndexByte(name[offset:], '/'); end >= 0 {
		name = name[:offset+end+1]
	}
	f := fs[name]
	f.Name = name
	f.Blobs++
	if b.Written.After(f.NewestWrite) {
		f.NewestWrite = b.Written
	}
	fs[name] = f
}

func (fs folders) sorted() []Folder {
	return slices.SortedFunc(maps.Values(fs), func(a, b Folder) int { return strings.Compare(a.Name, b.Name) })
}
