package aria

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"iter"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
)

// replyLimit is per file. Decoding takes several times a file's size in memory.
var replyLimit = source.Limit{Kind: "a saved reply", MiB: 128}

// Saved is a Source that reads replies from a folder, for sites that are cut off.
//
// A file is named after its route, with or without the service's prefix and
// with any punctuation: zones/ID/computes.json, iaas_api_zones_ID_computes.json.
// Further pages follow in the same file, or in NAME.2.json, NAME (2).json and so on.
type Saved struct {
	dir string
	// Both hold paths by routeKey: of the whole name, and of the name without a page's number.
	files, pages map[string][]string
}

var (
	pageSuffix    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\.|[-_.]page[-_]?)\d+$| ?\(\d+\)$`) })
	servicePrefix = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(iaas|cmx|properties|policy|blueprint|deployment|catalog|eventbroker|abx)api(resources)?`)
	})
)

// OpenSaved finds the JSON files below dir.
func OpenSaved(dir string) (*Saved, error) {
	s := &Saved{dir: dir, files: map[string][]string{}, pages: map[string][]string{}}
	// The separator makes the walk follow a link to the folder.
	err := filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return source.Unreadable(filepath.Clean(path), err)
		}
		if entry.IsDir() || !strings.EqualFold(filepath.Ext(path), ".json") || strings.HasPrefix(entry.Name(), ".") {
			return nil
		}
		name, err := filepath.Rel(dir, strings.TrimSuffix(path, filepath.Ext(path)))
		key := routeKey(name)
		pageKey := routeKey(pageSuffix().ReplaceAllString(name, ""))
		s.files[key] = append(s.files[key], path)
		s.pages[pageKey] = append(s.pages[pageKey], path)
		return err
	})
	return s, err
}

// routeKey is the same for a route and for each name that its file may have.
func routeKey(name string) string {
	bare := strings.Map(func(r rune) rune {
		if strings.ContainsRune(`/\-_. `, r) {
			return -1
		}
		return r
	}, strings.ToLower(name))
	return servicePrefix().ReplaceAllString(bare, "")
}

// List implements Source.
func (s *Saved) List(_ context.Context, route string) iter.Seq2[json.RawMessage, error] {
	return func(yield func(json.RawMessage, error) bool) {
		items, err := s.items(plainRoute(route))
		if err != nil {
			yield(nil, err)
			return
		}
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}

// plainRoute is a route as a file is named after it.
func plainRoute(route string) string {
	route, _, _ = strings.Cut(route, "?")
	plain, _ := url.PathUnescape(route) // this package has escaped it
	return plain
}

func (s *Saved) items(route string) ([]json.RawMessage, error) {
	var items []json.RawMessage
	var last diag.Pos
	seen := map[text]json.RawMessage{}
	total := 0
	err := s.replies(route, s.pages[routeKey(route)], func(reply json.RawMessage, pos diag.Pos) error {
		last = pos
		pages, err := savedPages(reply)
		if err != nil {
			return diag.Errorf(pos, "%v; save the reply of %s again", err, route)
		}
		agrees := true
		for _, p := range pages {
			agrees = agrees && (p.total == 0 || total == 0 || p.total == total)
			total = max(total, p.total)
			for _, item := range p.items {
				key := keyOf(item)
				if earlier, repeated := seen[key]; repeated {
					agrees = agrees && sameJSON(earlier, item)
					continue
				}
				seen[key] = item
				items = append(items, item)
			}
		}
		if !agrees {
			return diag.Errorf(pos, "this disagrees with another saved reply of %s; keep only the pages of one reading", route)
		}
		return nil
	})
	if err == nil && len(items) < total {
		err = diag.Errorf(last, "only %d of the %d items of %s were saved; append the other pages, asking with $top and $skip", len(items), total, route)
	}
	return items, err
}

func sameJSON(a, b json.RawMessage) bool {
	var first, second bytes.Buffer
	return json.Compact(&first, a) == nil && json.Compact(&second, b) == nil && bytes.Equal(first.Bytes(), second.Bytes())
}

// Get implements Source.
func (s *Saved) Get(_ context.Context, route string) (found json.RawMessage, err error) {
	route = plainRoute(route)
	paths := s.pages[routeKey(route)]
	if _, version, ok := strings.Cut(route, "/versions/"); ok {
		// Here punctuation counts: 1.2 is neither 12 nor the second page of 1.
		paths = slices.DeleteFunc(slices.Clone(s.files[routeKey(route)]), func(path string) bool {
			return !strings.HasSuffix(strings.TrimSuffix(path, filepath.Ext(path)), filepath.FromSlash(version))
		})
	}
	err = s.replies(route, paths, func(reply json.RawMessage, pos diag.Pos) error {
		if found != nil || reply[0] != '{' {
			return diag.Errorf(pos, "the reply of %s is one JSON object; save it again", route)
		}
		found = reply
		return nil
	})
	return found, err
}

// replies calls use with each JSON value in the files of a route.
func (s *Saved) replies(route string, paths []string, use func(json.RawMessage, diag.Pos) error) error {
	if len(paths) == 0 {
		_, name, _ := strings.Cut(strings.Replace(route, "/api/resources/", "/api/", 1), "/api/")
		return notOffered{fmt.Errorf("%w for %s; it belongs in %s", errNotSaved, route, filepath.Join(s.dir, name+".json"))}
	}
	for _, path := range paths {
		file, err := source.Read(path, nil, replyLimit)
		if err == nil {
			err = eachReply(file, route, use)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
