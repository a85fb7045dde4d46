// Package health defines the documents that describe a node's health, and runs
// the checks that produce them. Each check is a package below this one.
package health

import (
	"fmt"
	"slices"
)

// Status is the verdict on a domain, or on one thing in it.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Unknown Status = "unknown"
	Failing Status = "failing"
)

// Statuses returns the statuses from best to worst. Unknown is worse than
// Warning because what could not be checked may be failing.
func Statuses() []Status { return []Status{OK, Warning, Unknown, Failing} }

// Rank is the place of s in Statuses, or -1.
func (s Status) Rank() int { return slices.Index(Statuses(), s) }

// Verdict is a status and the reasons for it, the worst first.
type Verdict struct {
	Status  Status   `json:"status"`
	Reasons []string `json:"reasons"`
}

// Fine returns the verdict that Note starts from.
func Fine() Verdict { return Verdict{Status: OK, Reasons: []string{}} }

// Unchecked returns the verdict on something that could not be checked.
func Unchecked(err error) Verdict { return Verdict{Status: Unknown, Reasons: []string{err.Error()}} }

// Note adds a reason, and worsens the status to match. It ignores OK.
func (v *Verdict) Note(status Status, format string, args ...any) {
	v.add(status, fmt.Sprintf(format, args...))
}

// Include adds the verdict on a part, with the part's name before each reason.
func (v *Verdict) Include(name string, part Verdict) {
	reasons := make([]string, len(part.Reasons))
	for i, reason := range part.Reasons {
		reasons[i] = name + ": " + reason
	}
	v.add(part.Status, reasons...)
}

func (v *Verdict) add(status Status, reasons ...string) {
	switch {
	case status == OK:
	case status.Rank() > v.Status.Rank():
		v.Status = status
		v.Reasons = slices.Concat(reasons, v.Reasons)
	default:
		v.Reasons = append(v.Reasons, reasons...)
	}
}

// Headline returns the worst reason and how many follow, or "".
func (v Verdict) Headline() string {
	switch len(v.Reasons) {
	case 0:
		return ""
	case 1:
		return Clip(v.Reasons[0])
	}
	return fmt.Sprintf("%s (and %d more)", Clip(v.Reasons[0]), len(v.Reasons)-1)
}

func (v Verdict) verdict() Verdict { return v }
