package source

import (
	"bytes"
	"slices"

	"github.com/tagplane/tagplane/diag"
)

// tabbedDocuments reads YAML that is indented with tabs, which the format
// forbids. It does so only if every indented line starts with a tab, and if the
// usual widths of a tab that give any documents all give the same.
func (f File) tabbedDocuments() (documents []*Node, problems diag.List, ok bool) {
	first, ok := f.firstTabbedLine()
	if !ok {
		return nil, nil, false
	}
	same := func(a, b *Node) bool { return bytes.Equal(a.JSON(), b.JSON()) }
	for _, width := range []int{2, 4, 8} {
		reading, found := parseYAML(f.expandTabs(width))
		switch {
		case found.Err() != nil:
		case documents == nil:
			documents = reading
			problems = found
		case !slices.EqualFunc(documents, reading, same):
			return nil, nil, false
		}
	}
	problems.Warningf(diag.Pos{File: f.Name, Line: first, Column: 1}, "the file is indented with tabs, which other YAML tools refuse; indent with spaces")
	return documents, problems, documents != nil
}

// firstTabbedLine reports false unless tabs are the file's only way to indent.
// One tab among spaces could stand for any depth.
func (f File) firstTabbedLine() (first int, ok bool) {
	number := 0
	for line := range bytes.Lines(f.Text) {
		number++
		switch content := bytes.TrimSpace(line); {
		case len(content) == 0 || content[0] == '#':
		case line[0] == ' ':
			return 0, false
		case line[0] == '\t' && first == 0:
			first = number
		}
	}
	return first, first > 0
}

// expandTabs returns the file indented with spaces, and how many columns that
// adds to each line.
func (f File) expandTabs(width int) (expanded File, added []int) {
	expanded.Name = f.Name
	for line := range bytes.Lines(f.Text) {
		rest := bytes.TrimLeft(line, "\t")
		tabs := len(line) - len(rest)
		expanded.Text = append(append(expanded.Text, bytes.Repeat([]byte(" "), tabs*width)...), rest...)
		added = append(added, tabs*(width-1))
	}
	return expanded, added
}
