package azuretest

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Blob is a stored blob.
type Blob struct {
	Type                 string // BlockBlob if empty
	Bytes                int64
	Written              time.Time
	Snapshots            int
	Tags                 map[string]string
	Immutable, LegalHold bool
	Leased               bool

	etag string
}

// Blobs is a Blob service with what Azurite lacks: immutability, legal holds
// and conditions on tags. It has one container.
type Blobs struct {
	Endpoint
	// Before, if set, runs ahead of each request; a test's own writer goes here.
	Before func(r *http.Request)

	mu        sync.Mutex
	container string
	blobs     map[string]Blob
	versions  int
	tagWrites int
	busy      int
}

const blobPageSize = 3 // small, so that a blob and its snapshots straddle pages

// NewBlobs starts a Blob service that stops with the test.
func NewBlobs(tb testing.TB, container string) *Blobs {
	s := &Blobs{container: container, blobs: map[string]Blob{}}
	s.Endpoint = serve(tb, s)
	return s
}

// Put writes a blob, which gives it a new ETag.
func (s *Blobs) Put(name string, b Blob) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.versions++
	b.etag = fmt.Sprintf("0x8D%013X", s.versions)
	b.Tags = maps.Clone(b.Tags)
	s.blobs[name] = b
}

// SetTags replaces a blob's tags, which leaves its ETag alone.
func (s *Blobs) SetTags(name string, tags map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.blobs[name]
	b.Tags = maps.Clone(tags)
	s.blobs[name] = b
}

// Remove deletes a blob, whatever protects it.
func (s *Blobs) Remove(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.blobs, name)
}

// All returns the blobs by name. Their tags must not be changed.
func (s *Blobs) All() map[string]Blob {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.blobs)
}

// TagWrites counts the accepted calls of Set Blob Tags.
func (s *Blobs) TagWrites() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tagWrites
}

// Throttle refuses the next n requests as a busy service does.
func (s *Blobs) Throttle(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.busy = n
}

func (s *Blobs) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.Before != nil {
		s.Before(r)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if failure := s.route(w, r); failure != nil {
		w.Header().Set("x-ms-error-code", failure.Code)
		writeXML(w, failure.status, "Error", failure)
	}
}

func (s *Blobs) route(w http.ResponseWriter, r *http.Request) *fault {
	container, name, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	operation := r.Method + " " + r.URL.Query().Get("comp")
	b, exists := s.blobs[name]
	switch {
	case r.Header.Get("Authorization") != "Bearer "+Token:
		return faultf(http.StatusForbidden, "AuthenticationFailed", "The token is not valid.")
	case s.busy > 0:
		s.busy--
		w.Header().Set("Retry-After-Ms", "1")
		return faultf(http.StatusServiceUnavailable, "ServerBusy", "The server is busy.")
	case container != s.container:
		return faultf(http.StatusNotFound, "ContainerNotFound", "There is no such container.")
	case operation == "GET list" && name == "":
		s.list(w, r)
		return nil
	case !exists && r.Header.Get("If-Match") == "":
		return faultf(http.StatusNotFound, "BlobNotFound", "There is no such blob.")
	}
	if failure := b.check(r); failure != nil {
		return failure
	}
	switch operation {
	case "DELETE ":
		return s.delete(w, r, name, b)
	case "HEAD ":
		return nil
	case "GET tags":
		writeXML(w, http.StatusOK, "Tags", newTagSet(b.Tags))
		return nil
	case "PUT tags":
		return s.putTags(w, r, name, b)
	}
	return faultf(http.StatusBadRequest, "UnsupportedHttpVerb", "%s is not served.", operation)
}

// check applies a request's conditions. The calls for tags ignore If-Match,
// and have a header of their own.
func (b Blob) check(r *http.Request) *fault {
	header := "If-Match"
	if r.URL.Query().Get("comp") == "tags" {
		header = "x-ms-blob-if-match"
	}
	etag := strings.Trim(r.Header.Get(header), `"`)
	met := etag == "" || etag == b.etag
	if clauses, given := r.Header["X-Ms-If-Tags"]; given {
		syntax := regexp.MustCompile(`^"([^"]+)" ?= ?'([^']*)'$`)
		for i, clause := range strings.Split(clauses[0], " AND ") {
			parts := syntax.FindStringSubmatch(clause)
			if parts == nil || i > 10 {
				return faultf(http.StatusBadRequest, "InvalidHeaderValue", "x-ms-if-tags cannot have %q.", clause)
			}
			value, ok := b.Tags[parts[1]]
			met = met && ok && value == parts[2]
		}
	}
	if !met {
		return faultf(http.StatusPreconditionFailed, "ConditionNotMet", "A condition is not met.")
	}
	return nil
}

func (s *Blobs) delete(w http.ResponseWriter, r *http.Request, name string, b Blob) *fault {
	switch {
	case b.Leased:
		return faultf(http.StatusPreconditionFailed, "LeaseIdMissing", "The blob is leased.")
	case b.LegalHold:
		return faultf(http.StatusConflict, "BlobImmutableDueToLegalHold", "The blob has a legal hold.")
	case b.Immutable:
		return faultf(http.StatusConflict, "BlobImmutableDueToPolicy", "The blob is immutable.")
	case b.Snapshots > 0 && r.Header.Get("x-ms-delete-snapshots") != "include":
		return faultf(http.StatusConflict, "SnapshotsPresent", "The blob has snapshots.")
	}
	delete(s.blobs, name)
	w.WriteHeader(http.StatusAccepted)
	return nil
}

type blobTag struct{ Key, Value string }

type tagSet struct {
	Tags []blobTag `xml:"TagSet>Tag"`
}

func newTagSet(tags map[string]string) (set tagSet) {
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		set.Tags = append(set.Tags, blobTag{key, tags[key]})
	}
	return set
}

func (s *Blobs) putTags(w http.ResponseWriter, r *http.Request, name string, b Blob) *fault {
	var set tagSet
	if err := xml.NewDecoder(r.Body).Decode(&set); err != nil {
		return faultf(http.StatusBadRequest, "InvalidXmlDocument", "%v", err)
	}
	if len(set.Tags) > 10 {
		return faultf(http.StatusBadRequest, "TagsTooLarge", "A blob can have 10 tags.")
	}
	b.Tags = map[string]string{}
	for _, t := range set.Tags {
		b.Tags[t.Key] = t.Value
	}
	s.blobs[name] = b
	s.tagWrites++
	w.WriteHeader(http.StatusNoContent)
	return nil
}

type listedBlob struct {
	Name     string
	Snapshot string `xml:",omitempty"`
	ETag     string `xml:"Properties>Etag"`
	Bytes    int64  `xml:"Properties>Content-Length"`
	Type     string `xml:"Properties>BlobType"`
	Written  string `xml:"Properties>Last-Modified"`
}

func (s *Blobs) list(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	var entries []listedBlob
	for _, name := range slices.Sorted(maps.Keys(s.blobs)) {
		if !strings.HasPrefix(name, query.Get("prefix")) {
			continue
		}
		b := s.blobs[name]
		entry := listedBlob{Name: name, ETag: b.etag, Bytes: b.Bytes, Type: cmp.Or(b.Type, "BlockBlob"), Written: b.Written.Format(http.TimeFormat)}
		for i := 0; i < b.Snapshots && strings.Contains(query.Get("include"), "snapshots"); i++ {
			snapshot := entry
			snapshot.Snapshot = fmt.Sprintf("2026-01-01T00:00:00.%07dZ", i)
			snapshot.ETag = "0x1"
			entries = append(entries, snapshot)
		}
		entries = append(entries, entry)
	}
	var answer struct {
		Blobs      []listedBlob `xml:"Blobs>Blob"`
		NextMarker string
	}
	answer.Blobs, answer.NextMarker = page(entries, query.Get("marker"), blobPageSize)
	writeXML(w, http.StatusOK, "EnumerationResults", answer)
}
