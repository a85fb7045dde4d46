package view

import (
	"html/template"
	"reflect"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tagplane/tagplane/internal/base/grade"
	"github.com/tagplane/tagplane/internal/base/words"
)

func functions() template.FuncMap {
	return template.FuncMap{
		"number":   func(n reflect.Value) string { return words.Number(n.Int()) },
		"count":    func(n reflect.Value, noun string) string { return words.Count(n.Int(), noun) },
		"some":     func(items []string) string { return words.Some(items, 5) },
		"join":     func(items []string) string { return strings.Join(items, ", ") },
		"sentence": sentence,
		"badge":    func(status reflect.Value) badge { return badgeOf(status.String()) },
		"graded":   func(g grade.Grade, text reflect.Value) badge { return badge{tone(g), text.String()} },
		"atCaret":  atCaret,
	}
}

// sentence capitalises text. It is for our own words: a name keeps its case.
func sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// tone is a class that gives a colour and a sign, so that neither stands alone.
type tone string

const (
	good         = tone(grade.Good)
	bad          = tone(grade.Bad)
	caution      = tone(grade.Caution)
	busy    tone = "busy"
	plain   tone = "plain"
	added   tone = "good plus"
	removed tone = "bad minus"
)

type badge struct {
	Tone tone
	Text string
}

// badgeOf takes a status of any kind: a placement's, a deployment's, a node's.
func badgeOf(status string) badge {
	switch status {
	case "placed", "holds", "met", "fixed", "ready", "active", "ok", "applied", "finished":
		return badge{good, status}
	case "failed", "violated", "broken", "error", "stranded", "failing", "abandoned", "not ready":
		return badge{bad, status}
	case "add":
		return badge{added, status}
	case "remove":
		return badge{removed, status}
	case "narrowed", "widened", "incomplete",
		"unmet", "overridden", "unchecked", "moved", "partly", "warning", "unknown", "empty", "expired", "stale", "interrupted", "overwrite", "unavailable":
		return badge{caution, status}
	case "provisioning", "updating", "expiring", "deleting", "creating", "hooking", "finishing", "removing", "running", "intended":
		return badge{busy, status}
	case "rollingBack":
		return badge{busy, "rolling back"}
	}
	return badge{plain, status}
}

// excerpt is a line of a file, split around the word that is at fault.
type excerpt struct{ Before, Fault, After string }

func atCaret(line string, caret int) excerpt {
	runes := []rune(line)
	if caret < 1 || caret > len(runes) {
		return excerpt{Before: strings.TrimSpace(line)}
	}
	end := caret
	for end < len(runes) && !unicode.IsSpace(runes[end]) {
		end++
	}
	return excerpt{strings.TrimLeft(string(runes[:caret-1]), " "), string(runes[caret-1 : end]), string(runes[end:])}
}

// shorten cuts text to a number of characters, for a box that cannot grow.
func shorten(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}
