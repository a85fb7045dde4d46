package reconcilecmd

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
)

// changes lines up the keys, and the comments that say why where they fit.
func (p page) changes(changes []reconcile.Change, undoing bool) {
	const indent, widestKey, widestText = "    ", 32, 44
	keys := 0
	texts := make([]string, len(changes))
	column := 0
	for _, change := range changes {
		keys = max(keys, min(utf8.RuneCountInString(change.Key), widestKey))
	}
	for i, change := range changes {
		texts[i] = fmt.Sprintf(" %-*s = %s", keys, console.Safe(change.Key), console.Safe(values(change)))
		column = max(column, min(utf8.RuneCountInString(texts[i]), widestText))
	}
	for i, change := range changes {
		why := console.Safe(reason(change))
		length := utf8.RuneCountInString(texts[i])
		switch end := len(indent) + len("+  # ") + max(column, length) + utf8.RuneCountInString(why); {
		case undoing || why == "":
			p.line(indent, p.mark(change), texts[i])
		case end <= p.width:
			p.line(indent, p.mark(change), texts[i], strings.Repeat(" ", max(column-length, 0)), p.Dim("  # "+why))
		default:
			p.line(indent, p.mark(change), texts[i], "\n", indent, p.Dim("  # "+why))
		}
	}
}

func (p page) mark(change reconcile.Change) string {
	switch change.Action {
	case reconcile.Add:
		return p.Good("+")
	case reconcile.Remove:
		return p.Bad("-")
	}
	return p.Caution("~")
}

func values(change reconcile.Change) string {
	switch change.Action {
	case reconcile.Add:
		return reconcile.Quote(change.To)
	case reconcile.Remove:
		return reconcile.Quote(change.From)
	}
	return reconcile.Quote(change.From) + " -> " + reconcile.Quote(change.To)
}

func reason(change reconcile.Change) string {
	switch {
	case change.Action == reconcile.Overwrite:
		return change.Rule + "; overwrites someone else's"
	case change.Action == reconcile.Restore:
		return "no longer wanted; restored"
	case change.Action == reconcile.Remove && change.Rule == "":
		return "no longer wanted"
	}
	return change.Rule
}
