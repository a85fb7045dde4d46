package health

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/tagplane/tagplane/internal/node/catalog"
)

// Check inspects one domain of a host. It fills in the verdict, the summary and
// its lists.
type Check interface {
	Check(ctx context.Context, now time.Time) Document
}

// Recaller is a Check whose verdict also rests on what it said before.
type Recaller interface {
	// Recall returns current, amended. It changes neither document.
	Recall(previous, current Document) Document
}

// Report has a document for each domain that is checked.
type Report map[catalog.Domain]Document

// Monitor runs the checks of one host, again and again.
type Monitor struct {
	Checks  map[catalog.Domain]Check
	Timeout time.Duration
	// Interval, if set, tells readers when a document is stale.
	Interval time.Duration

	watchdog Watchdog[Document]
}

// Run runs all checks side by side. One that hangs or crashes is Unknown.
func (m *Monitor) Run(ctx context.Context, now time.Time) Report {
	ctx, cancel := context.WithTimeoutCause(ctx, m.Timeout, fmt.Errorf("%w after %s", errTimedOut, m.Timeout))
	defer cancel()
	var (
		report = Report{}
		mu     sync.Mutex
		group  sync.WaitGroup
	)
	for domain, check := range m.Checks {
		group.Go(func() {
			doc, err := m.watchdog.Do(ctx, string(domain), func() (Document, error) { return check.Check(ctx, now), nil })
			if err != nil {
				doc = Document{Verdict: Unchecked(fmt.Errorf("the check %w", err))}
			}
			doc.Version = Version
			doc.CheckedAt = now.UTC().Truncate(time.Second)
			doc.IntervalSeconds = m.Interval.Seconds()
			mu.Lock()
			defer mu.Unlock()
			report[domain] = doc
		})
	}
	group.Wait()
	return report
}

// Recall returns report, amended by the documents that were published before it.
// They are the only memory, so that a restart loses nothing.
func (m *Monitor) Recall(report Report, published func(catalog.Domain) string) Report {
	amended := maps.Clone(report)
	for domain, check := range m.Checks {
		if recaller, ok := check.(Recaller); ok {
			if previous, err := Decode(published(domain)); err == nil {
				amended[domain] = recaller.Recall(previous, report[domain])
			}
		}
	}
	return amended
}
