package console

import (
	"bufio"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tagplane/tagplane/diag"
)

// report prints a problem as a compiler would, so that editors can jump to it.
func (c *Console) report(problem diag.Problem) {
	style := c.stylesFor(c.Stderr)
	label := style.Bad("error:")
	if problem.Severity == diag.Warning {
		label = style.Caution("warning:")
	}
	if place := problem.Pos.String(); place != "" {
		label = style.Bold(Safe(place)+":") + " " + label
	}
	text := label + " " + safeLines(problem.Message) + "\n"
	if problem.Excerpt != "" {
		text += Excerpt(problem, style)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if problem.Severity == diag.Warning {
		c.warnings++
	}
	c.print(text)
}

// Excerpt returns the indented lines that show a problem's excerpt and caret.
func Excerpt(problem diag.Problem, style Styles) string {
	const indent = "    "
	text := indent + Safe(problem.Excerpt) + "\n"
	if runes := []rune(problem.Excerpt); problem.Caret > 0 {
		before := Safe(string(runes[:min(problem.Caret-1, len(runes))]))
		text += indent + strings.Repeat(" ", Columns(before)) + style.Bad("^") + "\n"
	}
	return text
}

// Notef prints a line to standard error that is neither a result nor a warning.
func (c *Console) Notef(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.print(safeLines(fmt.Sprintf(format, args...)) + "\n")
}

// print writes over the progress line. The caller holds c.mu.
func (c *Console) print(text string) {
	if c.progress {
		text = "\r\x1b[K" + text
		c.progress = false
	}
	fmt.Fprint(c.Stderr, text)
}

// Progress returns a function that shows how far long work has come, and one
// that clears the line. They show nothing unless standard error is a terminal,
// and are safe for concurrent use. A total of 0 means not known.
func (c *Console) Progress(label string) (update func(done, total int), finish func()) {
	if _, ok := terminal(c.Stderr); !ok {
		return func(int, int) {}, func() {}
	}
	shown := time.Now()
	update = func(done, total int) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if time.Since(shown) < 100*time.Millisecond {
			return
		}
		line := fmt.Sprintf("%s %d", Safe(label), done)
		if total > 0 {
			line += fmt.Sprintf("/%d (%d%%)", total, 100*done/total)
		}
		c.print(line)
		shown = time.Now()
		c.progress = true
	}
	return update, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.print("")
	}
}

// Confirm asks a question and returns nil if the answer is yes. Without a
// terminal it refuses, so that a script never waits or agrees by accident.
func (c *Console) Confirm(question string) error {
	if _, ok := terminal(c.keyboard); !ok {
		return errors.New("there is no terminal to confirm on; read what was shown, then run again with --yes")
	}
	fmt.Fprintf(c.Stderr, "%s Type yes to go on: ", Safe(question))
	answer, _ := bufio.NewReader(c.keyboard).ReadString('\n')
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "yes" && answer != "y" {
		return No(errors.New("not confirmed; nothing was changed"))
	}
	return nil
}
