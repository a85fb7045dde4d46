// Package plugin runs a site's own checks, which are programs with the exit
// codes and output of Node Problem Detector's plugins.
package plugin

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/host"
)

// DefaultTimeout is that of Node Problem Detector.
const DefaultTimeout = 5 * time.Second

// Settings describe one check.
type Settings struct {
	Name catalog.Domain
	// Condition is the type of the Node condition that is True while the check fails.
	Condition string
	// Command is a program of the host, and its arguments.
	Command []string
	Timeout time.Duration
}

// Check is one of a site's checks.
type Check struct {
	host     *host.Host
	settings Settings
}

// New returns the check.
func New(h *host.Host, settings Settings) *Check { return &Check{host: h, settings: settings} }

// Check takes the exit code 0 for ok, 1 for failing, and any other end for unknown.
func (c *Check) Check(ctx context.Context, _ time.Time) health.Document {
	ctx, cancel := context.WithTimeoutCause(ctx, c.settings.Timeout, fmt.Errorf("timed out after %s", c.settings.Timeout))
	defer cancel()
	output, err := c.host.RunPlugin(ctx, c.settings.Command[0], c.settings.Command[1:]...)
	if err != nil {
		return health.Document{Verdict: health.Unchecked(err)}
	}
	doc := health.Document{Verdict: health.Fine()}
	said := message(output.Stdout)
	ended := fmt.Sprintf("%s exited with %d", output.Program, output.ExitCode)
	switch output.ExitCode {
	case 0:
		doc.Summary = cmp.Or(said, ended)
	case 1:
		doc.Note(health.Failing, "%s", cmp.Or(said, ended))
	default:
		doc.Note(health.Unknown, "%s", strings.TrimSuffix(ended+": "+said, ": "))
	}
	return doc
}

// message makes one short line of a program's output.
func message(output []byte) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(string(output), "?"), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return health.Clip(strings.Join(words, " "))
}
