// Package console is what all commands share: streams, exit codes, warnings,
// output formats and styles.
package console

import (
	"bufio"
	"io"
	"os"
	"sync"
	"time"

	"charm.land/lipgloss/v2"
	"golang.org/x/term"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/tagplane/tagplane/diag"
)

// Console is a command's view of the process that it runs in.
type Console struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
	Now            func() time.Time

	strict   bool
	keyboard io.Reader // Stdin without the guard that Execute puts on it

	mu       sync.Mutex // guards Stderr and the fields below
	warnings int
	progress bool // a progress line is on the terminal
}

// System returns the console of this process.
func System() *Console {
	// Windows' older console shows colour codes as text until it is asked not to.
	lipgloss.EnableLegacyWindowsANSI(os.Stdout)
	lipgloss.EnableLegacyWindowsANSI(os.Stderr)
	return &Console{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv, Now: time.Now}
}

// JSON writes value to standard output as one indented document. It streams, since
// the impact of one edit on a large catalogue can take hundreds of megabytes.
func (c *Console) JSON(value any) error {
	out := bufio.NewWriterSize(c.Stdout, 64<<10)
	encoder := jsontext.NewEncoder(out, jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false), jsontext.WithIndent("  "))
	if err := json.MarshalEncode(encoder, value); err != nil {
		return err
	}
	return out.Flush()
}

// Warn prints problems to standard error. With --strict, any makes the exit code 1.
func (c *Console) Warn(problems ...diag.Problem) {
	for _, problem := range problems {
		problem.Severity = diag.Warning
		c.report(problem)
	}
}

// Strict reports whether --strict was given.
func (c *Console) Strict() bool { return c.strict }

// Warnings counts the warnings that have been printed.
func (c *Console) Warnings() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.warnings
}

// terminal returns the descriptor of a stream that is a terminal.
func terminal[Stream any](stream Stream) (fd int, ok bool) {
	file, ok := any(stream).(*os.File)
	if !ok {
		return 0, false
	}
	fd = int(file.Fd())
	return fd, term.IsTerminal(fd)
}

// Width is the number of columns to wrap text at: the terminal's, within
// reason, or else 80.
func (c *Console) Width() int {
	if fd, ok := terminal(c.Stdout); ok {
		if columns, _, err := term.GetSize(fd); err == nil && columns > 0 {
			return min(max(columns, 60), 120)
		}
	}
	return 80
}
