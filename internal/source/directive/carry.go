package directive

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
)

// CutProject undoes WithProjects for one project.
func CutProject(text string) (rest, project string, ok bool) {
	at := strings.LastIndex(text, "\n# tagplane: "+string(Projects)+"=")
	if at < 0 {
		return text, "", false
	}
	_, quoted, _ := strings.Cut(text[at:], "=")
	project, err := strconv.Unquote(strings.TrimSpace(quoted))
	return text[:at+1], project, err == nil
}

// Carry returns a new text of a file with the directives of the old one, each on
// or above the line that it spoke of. One whose line is gone is kept at the end,
// where it speaks of none, with a warning.
func Carry(old source.File, text string) (string, diag.List) {
	if !strings.Contains(string(old.Text), "tagplane:") {
		return text, nil
	}
	before := strings.Split(string(old.Text), "\n")
	after := strings.Split(text, "\n")
	oldPaths := pathsOf(before)
	newPaths := pathsOf(after)
	above := make([]string, len(after))
	var last string
	var problems diag.List
	for i, line := range before {
		at := comment().FindStringSubmatchIndex(line)
		if at == nil {
			continue
		}
		said := strings.TrimSpace(line[at[2]:])
		subject := i
		for subject < len(before) && !hasContent(before[subject]) {
			subject++
		}
		target := -1
		if subject < len(before) {
			target = find(oldPaths, subject, newPaths)
		}
		isOfLine := Verb(strings.ToLower(line[at[4]:at[5]])) == Disable
		switch {
		case strings.Contains(text, said) && (!isOfLine || target < 0 || says(after, target, said)):
		case target < 0:
			if last += said + "\n"; isOfLine && subject < len(before) {
				problems.Warningf(diag.Pos{File: old.Name}, "the line that %q spoke of is gone; the comment is now at the end, without effect", said)
			}
		case subject == i:
			content, isCRLF := strings.CutSuffix(after[target], "\r")
			if after[target] = content + line[len(strings.TrimRight(line[:at[2]], " \t")):at[2]] + said; isCRLF {
				after[target] += "\r"
			}
		default:
			above[target] += strings.TrimRight(line, "\r") + "\n"
		}
	}
	for i := range after {
		after[i] = above[i] + after[i]
	}
	if text = strings.Join(after, "\n"); last != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text + last, problems
}

// says reports whether a line, or a comment above it, has a directive already.
func says(lines []string, at int, directive string) bool {
	for !strings.Contains(lines[at], directive) {
		if at--; at < 0 || hasContent(lines[at]) {
			return false
		}
	}
	return true
}

// path tells a line from the others: the keys that lead to it, and its text.
type path struct{ keys, text string }

func pathsOf(lines []string) []path {
	type level struct {
		depth int
		keys  string
	}
	open := []level{{depth: -1}}
	paths := make([]path, len(lines))
	for i, line := range lines {
		if !hasContent(line) {
			continue
		}
		for open[len(open)-1].depth >= depth(line) {
			open = open[:len(open)-1]
		}
		content, _, _ := strings.Cut(strings.ReplaceAll(line, "\t#", " #"), " #")
		content = strings.TrimSpace(content)
		key, _, _ := strings.Cut(content, ":")
		paths[i] = path{open[len(open)-1].keys + "\n" + key, content}
		open = append(open, level{depth(line), paths[i].keys})
	}
	return paths
}

// find returns the index of an old line among the new ones, or -1. A line whose
// value has changed is found if it is the only one with its keys.
func find(old []path, at int, paths []path) int {
	nth := 0
	for _, p := range old[:at] {
		if p == old[at] {
			nth++
		}
	}
	var alike []int
	for i, p := range paths {
		if p == old[at] {
			if nth--; nth < 0 {
				return i
			}
		}
		if p.keys == old[at].keys {
			alike = append(alike, i)
		}
	}
	if len(alike) == 1 && !slices.Contains(old, paths[alike[0]]) {
		return alike[0]
	}
	return -1
}
