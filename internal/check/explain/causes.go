package explain

import (
	"cmp"
	"regexp"
	"slices"
	"sync"
)

// Cause is what several requests failed for.
type Cause struct {
	Verdict Verdict `json:"verdict"`
	// Reason is that of the newest request, and for placeable ones Aria's message.
	Reason      string   `json:"reason"`
	Count       int      `json:"count"`
	Deployments []string `json:"deployments"`
	// Answers has the newest first.
	Answers []*Answer `json:"-"`
}

// group puts the commonest cause first.
func group(answers []*Answer) *Report {
	r := &Report{Requests: []*Answer{}, Causes: []Cause{}}
	slices.SortStableFunc(answers, func(a, b *Answer) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(a.Deployment, b.Deployment)) })
	counts := map[Verdict]*int{Explained: &r.Summary.Explained, Placeable: &r.Summary.Placeable, Unchecked: &r.Summary.Unchecked}
	indexes := map[[2]string]int{}
	for _, a := range answers {
		*counts[a.Verdict]++
		reason := a.Reason
		if a.Verdict == Placeable {
			reason = cmp.Or(a.AriaMessage, "Aria gave no message")
		}
		key := [2]string{string(a.Verdict), cmp.Or(a.cause, reason)}
		at, known := indexes[key]
		if !known {
			at = len(r.Causes)
			indexes[key] = at
			r.Causes = append(r.Causes, Cause{Verdict: a.Verdict, Reason: reason})
		}
		cause := &r.Causes[at]
		cause.Count++
		cause.Deployments = append(cause.Deployments, a.Deployment)
		cause.Answers = append(cause.Answers, a)
	}
	slices.SortStableFunc(r.Causes, func(a, b Cause) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Verdict, b.Verdict)) })
	for _, cause := range r.Causes {
		r.Requests = append(r.Requests, cause.Answers...)
	}
	return r
}

var particulars = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\S*\d\S*|\[[^\]]*\]|'[^']*'|"[^"]*"`) })

// gist is a message of Aria's without its ids, names and numbers.
func gist(message string) string { return particulars().ReplaceAllString(message, "*") }
