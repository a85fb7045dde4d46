package tagscmd

import (
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

// entryLines lists the written tags in order, and under each the given ones
// that became it or lost to it.
func entryLines(entries []dialect.Entry, indent string, style console.Styles) string {
	entries = slices.Clone(entries)
	slices.SortStableFunc(entries, func(a, b dialect.Entry) int { return a.Written.Compare(b.Written) })
	var out strings.Builder
	for i, entry := range entries {
		if i == 0 || entry.Written != entries[i-1].Written {
			out.WriteString(indent + console.Pair(entry.Written) + "\n")
		}
		switch {
		case entry.Dropped:
			out.WriteString(indent + "  " + style.Caution("wins over "+console.Pair(entry.Given)) + "\n")
		case entry.Given != entry.Written:
			out.WriteString(indent + "  " + style.Dim("from "+console.Pair(entry.Given)) + "\n")
		}
	}
	return out.String()
}

func setLines(tags tag.Set, indent string) string {
	var out strings.Builder
	for _, t := range tags {
		out.WriteString(indent + console.Pair(t) + "\n")
	}
	return out.String()
}
