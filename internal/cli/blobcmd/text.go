package blobcmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/provider/azure/blob"
)

func size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }

func (d *deletion) selectionText(selection blob.Selection) string {
	if len(selection.Blobs) == 0 {
		return d.nearText(selection)
	}
	table := console.Table{Indent: "  "}
	var bytes int64
	for _, b := range selection.Blobs {
		name := console.Safe(b.Name)
		if b.Snapshots > 0 {
			name += "  (and " + words.Count(b.Snapshots, "snapshot") + ")"
		}
		table.Row(fmt.Sprintf("%8s", size(b.Bytes)), name)
		bytes += b.Bytes
	}
	return fmt.Sprintf("To delete from %s: %s, %s\n%s", d.container, words.Count(len(selection.Blobs), "blob"), size(bytes), &table)
}

// nearText offers no command to paste: only the user knows which folder is dead.
func (d *deletion) nearText(selection blob.Selection) string {
	const maxShown = 20
	text := fmt.Sprintf("No blob in %s matches %q.\n", d.container, d.prefix.Text)
	if selection.Ambiguous {
		text = fmt.Sprintf("%q does not name one top folder of %s, so nothing is deleted.\n", d.prefix.Text, d.container)
	}
	if len(selection.Near) == 0 {
		return text
	}
	table := console.Table{Indent: "  "}
	for _, folder := range selection.Near[:min(len(selection.Near), maxShown)] {
		table.Row(console.Safe(folder.Name), folder.NewestWrite.Format("2006-01-02 15:04"), words.Count(folder.Blobs, "blob"))
	}
	text += "Near it, with the newest write (UTC):\n" + table.String()
	if more := len(selection.Near) - maxShown; more > 0 {
		text += fmt.Sprintf("  and %d more; -o json lists them all\n", more)
	}
	if slices.ContainsFunc(selection.Near, func(f blob.Folder) bool { return f.Cluster() != "" }) {
		text += "Each of Gardener's folders is one cluster's, and may be a live or hibernated\n" +
			"one's. Name it in full, with the UID that the deleted Shoot had.\n"
	}
	return text
}

func (d *deletion) resultsText(results []blob.Result) string {
	style := d.Styles()
	table := console.Table{Indent: "  ", Width: d.Width()}
	kept := 0
	for _, result := range results {
		switch why := whyKept(result.Outcome); {
		case why != "":
			kept++
			table.Row(style.Caution("kept"), console.Safe(result.Name), why)
		case result.Outcome == blob.Failed:
			table.Row(style.Bad("failed"), console.Safe(result.Name), console.Safe(result.Error))
		}
	}
	n := tally(results)
	counts := []string{fmt.Sprintf("%d deleted", n[blob.Deleted])}
	for _, part := range []struct {
		n    int
		what string
	}{{n[blob.Marked], "marked for deletion"}, {kept, "kept"}, {n[blob.Failed], "failed"}, {n[blob.NotTried], "not tried"}} {
		if part.n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", part.n, part.what))
		}
	}
	text := "\n" + table.String() + style.Bold(strings.Join(counts, ", ")+".") + "\n"
	if n[blob.Marked] > 0 {
		text += "Marked blobs go when their immutability ends, if the storage account has the\n" +
			"rule that \"tagplane blob lifecycle\" adds.\n"
	}
	return text
}

func whyKept(outcome blob.Outcome) string {
	switch outcome {
	case blob.Changed:
		return "it was written after it was shown"
	case blob.LegalHold:
		return "it is under a legal hold"
	case blob.TagsFull:
		return "it is immutable, and its 10 tags leave no room for the mark"
	default:
		return ""
	}
}

func lingerText(result blob.Result) string {
	why := "it has snapshots"
	if result.Type != blob.Block {
		why = "it is not a block blob"
	}
	return fmt.Sprintf("%q is marked, but the lifecycle rule will not delete it: %s; run this again when its immutability ends",
		result.Name, why)
}
