package tamper

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/node/host"
)

// maxFiles keeps a watch on something like /usr from using up the agent's memory.
const maxFiles = 10_000

// file is what is remembered of one path. A link has the hash of the file that
// it leads to.
type file struct {
	Mode   string `json:"mode"`
	Owner  string `json:"owner"`
	Link   string `json:"link,omitempty"`
	SHA256 string `json:"sha256,omitempty"`
}

type snapshot struct {
	files      map[string]file
	unreadable map[string]error
}

func (s snapshot) unreadablePaths() []string { return slices.Sorted(maps.Keys(s.unreadable)) }

type scanner struct {
	*Check
	snapshot
	buffer []byte
}

func (c *Check) scan(ctx context.Context, patterns host.Patterns) snapshot {
	s := scanner{c, snapshot{map[string]file{}, map[string]error{}}, make([]byte, 64<<10)}
	for _, pattern := range patterns {
		names, err := c.host.Glob(pattern)
		if err != nil && !host.Absent(err) {
			s.unreadable[path.Dir(pattern)] = err
		}
		for _, name := range names {
			s.visit(ctx, name, true)
		}
	}
	return s.snapshot
}

// visit follows a link to a folder only where it was named, so that it cannot loop.
func (s *scanner) visit(ctx context.Context, name string, named bool) {
	if ctx.Err() != nil || name == s.settings.Baseline || s.settings.Ignore.Cover(name) {
		return
	}
	entry, isFolder, err := s.describe(name)
	if host.Absent(err) {
		return
	}
	var children []string
	if err == nil && isFolder && (named || entry.Link == "") {
		children, err = s.host.List(name)
	}
	if err == nil && len(s.files)+1+len(children) > maxFiles {
		err = fmt.Errorf("%s: more than %s would be watched", name, words.Count(maxFiles, "path"))
	}
	if err != nil {
		s.unreadable[storable(name)] = err
		return
	}
	s.files[storable(name)] = entry
	for _, child := range children {
		s.visit(ctx, path.Join(name, child), false)
	}
}

func (s *scanner) describe(name string) (entry file, isFolder bool, err error) {
	info, link, err := s.host.Lstat(name)
	if err != nil {
		return file{}, false, err
	}
	if link != "" {
		target, err := s.host.Stat(name)
		switch {
		case err == nil:
			info = target // a link's own mode and owner guard nothing
		case !host.Absent(err):
			return file{}, false, err
		}
	}
	entry = file{Mode: info.Mode().String(), Owner: host.Owner(info), Link: storable(link)}
	if info.Mode().IsRegular() {
		entry.SHA256, err = s.hash(name)
	}
	return entry, info.IsDir(), err
}

func (s *scanner) hash(name string) (string, error) {
	contents, err := s.host.OpenFile(name)
	if err != nil {
		return "", err
	}
	defer contents.Close()
	sum := sha256.New()
	// Hiding the file's WriteTo makes the copy use the one buffer.
	_, err = io.CopyBuffer(sum, struct{ io.Reader }{contents}, s.buffer)
	return hex.EncodeToString(sum.Sum(nil)), host.Named(name, err)
}

// storable spells out the bytes of a name that JSON could not hold.
func storable(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	quoted := strconv.Quote(name)
	return quoted[1 : len(quoted)-1]
}
