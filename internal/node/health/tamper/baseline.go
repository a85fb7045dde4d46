package tamper

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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
	state := c.scan(ctx, c.settings.Paths)
	problems := []error{ctx.Err()}
	for _, name := range state.unreadablePaths() {
		problems = append(problems, state.unreadable[name])
	}
	if err := errors.Join(problems...); err != nil {
		return Recorded{}, fmt.Errorf("no baseline was written:\n%w", err)
	}
	recorded := Recorded{
		Baseline: c.settings.Baseline, Paths: len(state.files),
		Accepted: c.compare(previous, state, previous.Watched),
	}
	return recorded, c.save(baseline{baselineVersion, now.UTC().Truncate(time.Second), c.settings.Paths, state.files})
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
