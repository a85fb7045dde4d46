package tamper

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tagplane/tagplane/internal/base/atomicfile"
	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/host"
	"github.com/tagplane/tagplane/internal/source"
)

const baselineVersion = 1

var errNewer = errors.New("was made by a newer tagplane-agent")

// baseline is the stored state of the watched files.
type baseline struct {
	Version   int             `json:"version"`
	CreatedAt time.Time       `json:"createdAt"`
	Watched   host.Patterns   `json:"watched"`
	Files     map[string]file `json:"files"`
}

func (c *Check) load() (baseline, error) {
	data, err := c.host.Read(c.settings.Baseline)
	if err != nil {
		return baseline{}, err
	}
	file, err := source.Decode(c.settings.Baseline, data)
	if err != nil {
		return baseline{}, err
	}
	var b baseline
	err = json.Unmarshal(file.Text, &b) // sets the version even if another field has a new type
	switch {
	case b.Version > baselineVersion:
		return baseline{}, fmt.Errorf("the baseline %s %w (version %d)", c.settings.Baseline, errNewer, b.Version)
	case err != nil || b.Version < 1 || b.Files == nil:
		return baseline{}, fmt.Errorf("the baseline %s is cut off or damaged", c.settings.Baseline)
	}
	return b, nil
}

// Recorded describes a new baseline.
type Recorded struct {
	Baseline string `json:"baseline"`
	Paths    int    `json:"paths"`
	// Accepted is how it differs from the one that it replaced.
	Accepted []health.Change `json:"accepted"`
}

// Record makes the present state of the watched files the baseline. It writes
// nothing unless all of them could be read.
func (c *Check) Record(ctx context.Context, now time.Time) (Recorded, error) {
	previous, err := c.load()
	if errors.Is(err, errNewer) {
		return Recorded{}, err
	}
	state, err := c.scanAll(ctx, c.settings.Paths)
	if err != nil {
		return Recorded{}, err
	}
	recorded := Recorded{
		Baseline: c.settings.Baseline, Paths: len(state.files),
		Accepted: c.compare(previous, state, previous.Watched),
	}
	return recorded, c.save(baseline{baselineVersion, now.UTC().Truncate(time.Second), c.settings.Paths, state.files})
}

// RecordMissing makes a new host's baseline, or adds to one the paths that were not watched when
// it was made, and returns what it added. It accepts no change, and replaces no baseline
// that is damaged, or that published, the host's last document, knows of.
func (c *Check) RecordMissing(ctx context.Context, published health.Document, now time.Time) (host.Patterns, error) {
	b, err := c.load()
	switch {
	case host.Absent(err) && baselineTime(published).IsZero():
		b = baseline{Version: baselineVersion, CreatedAt: now.UTC().Truncate(time.Second), Files: map[string]file{}}
	case host.Absent(err):
		return nil, fmt.Errorf("the baseline %s is gone; see what has changed, then run tagplane-agent baseline", c.settings.Baseline)
	case err != nil:
		return nil, err
	}
	missing := slices.DeleteFunc(slices.Clone(c.settings.Paths), b.Watched.Cover)
	if len(missing) == 0 {
		return nil, nil
	}
	state, err := c.scanAll(ctx, missing)
	if err != nil {
		return nil, err
	}
	for name, entry := range state.files {
		if !b.Watched.Cover(name) {
			b.Files[name] = entry
		}
	}
	b.Watched = append(b.Watched, missing...)
	return missing, c.save(b)
}

func (c *Check) scanAll(ctx context.Context, patterns host.Patterns) (snapshot, error) {
	state := c.scan(ctx, patterns)
	problems := []error{ctx.Err()}
	for _, name := range state.unreadablePaths() {
		problems = append(problems, state.unreadable[name])
	}
	if err := errors.Join(problems...); err != nil {
		return state, fmt.Errorf("no baseline was written:\n%w", err)
	}
	return state, nil
}

func (c *Check) save(b baseline) error {
	data, err := json.MarshalIndent(b, "", "  ")
	if err != nil {
		return err
	}
	located, err := c.host.Locate(c.settings.Baseline)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(located), 0o700); err != nil {
		return host.Named(c.settings.Baseline, err)
	}
	return host.Named(c.settings.Baseline, atomicfile.Write(located, append(data, '\n'), 0o600))
}
