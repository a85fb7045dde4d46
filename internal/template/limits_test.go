package template

import (
	"context"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/base/pace"
	"github.com/tagplane/tagplane/internal/source"
)

// Each match stays under the limit on one, and there are 100,000 of them.
const slowPatterns = `resources: {vm: {type: Cloud.Machine, properties: {tags: [{key: a, value:
  '${length(filter_by(range(0, 100000), i => matches("aaaaaaaaaaaaaaaaaa" + i, "(?=a)(a+)+b")))}'}]}}}`

func TestSlowPatternsShareOneBudget(t *testing.T) {
	parsed, err := Parse(source.File{Name: "t.yaml", Text: []byte(slowPatterns)})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := parsed.Evaluate(Options{}); err == nil || !strings.Contains(err.Error(), "limit of") {
		t.Errorf("got %v", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	_, work := pace.Begin(ctx, func(context.Context) (func(), error) {
		cancel()
		return func() {}, nil
	}, 1000)
	evaluation, err := parsed.Evaluate(Options{Work: work})
	if err == nil || work.Err() == nil || !evaluation.Broken {
		t.Errorf("after its request ended, got %v and %v", err, work.Err())
	}
}
