// Package directive reads the comments in which a file speaks to tagplane:
//
//	# tagplane: disable=RULE,RULE        on a line or alone above it, and in its block
//	# tagplane: disable-file=RULE,RULE   in the whole file
//	# tagplane: projects=NAME,NAME       the only projects that use this template
//
// A name may be in double quotes, and a reason may follow " -- ".
package directive

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/source"
)

// Verb is what a directive does.
type Verb string

// The verbs.
const (
	Disable     Verb = "disable"
	DisableFile Verb = "disable-file"
	Projects    Verb = "projects"
)

// Directive is one such comment.
type Directive struct {
	Verb  Verb
	Names []string
	Pos   diag.Pos
	// Line is the line that it speaks of: its own, or if it stands alone, the
	// next that is neither blank nor a comment. LastLine ends what is nested in it.
	Line, LastLine int
}

var (
	comment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|\s)(#\s*tagplane:)\s*([\w-]*)\s*=?(.*)`) })
	name    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[^,\s][^,]*`) })
)

// Read returns a file's directives, and warnings about those it cannot use.
func Read(file source.File) (directives []Directive, problems diag.List) {
	if !bytes.Contains(file.Text, []byte("tagplane:")) {
		return nil, nil
	}
	waiting := 0 // directives from this index on have no line yet
	lines := strings.Split(string(file.Text), "\n")
	for i, line := range lines {
		if match := comment().FindStringSubmatchIndex(line); match != nil {
			pos := diag.Pos{File: file.Name, Line: i + 1, Column: utf8.RuneCountInString(line[:match[2]]) + 1}
			d := Directive{Verb: Verb(strings.ToLower(line[match[4]:match[5]])), Names: names(line[match[6]:]), Pos: pos}
			switch verbs := []string{string(Disable), string(DisableFile), string(Projects)}; {
			case d.Verb != Disable && d.Verb != DisableFile && d.Verb != Projects:
				problems.Warningf(pos, "this comment has no effect: tagplane does not know %q%s", d.Verb, suggest.HintOrList(string(d.Verb), verbs))
			case len(d.Names) == 0:
				problems.Warningf(pos, "this comment has no effect; write %s=NAME", d.Verb)
			default:
				directives = append(directives, d)
			}
		}
		if waiting < len(directives) && hasContent(line) {
			for last := blockEnd(lines, i); waiting < len(directives); waiting++ {
				directives[waiting].Line = i + 1
				directives[waiting].LastLine = last + 1
			}
		}
	}
	return directives, problems
}

func hasContent(line string) bool {
	text := strings.TrimSpace(line)
	return text != "" && text[0] != '#'
}

// depth counts a dash as half a step in, as a list may be written flush with its key.
func depth(line string) int {
	text := strings.TrimLeft(line, " \t")
	if strings.HasPrefix(text, "-") {
		return 2*(len(line)-len(text)) + 1
	}
	return 2 * (len(line) - len(text))
}

// blockEnd returns the index of the last line that is nested in lines[first].
func blockEnd(lines []string, first int) int {
	last := first
	for i := first + 1; i < len(lines); i++ {
		if !hasContent(lines[i]) {
			continue
		}
		if depth(lines[i]) <= depth(lines[first]) {
			break
		}
		last = i
	}
	return last
}

func names(list string) []string {
	var found []string
	for _, item := range name().FindAllString(list, -1) {
		if unquoted, err := strconv.Unquote(item); err == nil {
			found = append(found, unquoted)
			continue
		}
		item, _, hasReason := strings.Cut(" "+item+" ", " -- ")
		if item = strings.TrimSpace(item); item != "" {
			found = append(found, item)
		}
		if hasReason {
			break
		}
	}
	return found
}

// WithProjects returns a template's text with a last line that names its projects.
func WithProjects(text string, projects ...string) string {
	quoted := make([]string, len(projects))
	for i, project := range projects {
		quoted[i] = strconv.Quote(project)
	}
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text + "# tagplane: " + string(Projects) + "=" + strings.Join(quoted, ",") + "\n"
}
