package service

import (
	"context"

	"github.com/tagplane/tagplane/internal/check/choices"
)

type progressKey struct{}

// WithProgress returns a context in which the slow calls tell report how far they are.
// It may be called from several goroutines, and starts again with each stage of the work.
func WithProgress(ctx context.Context, report choices.Progress) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// progressOf returns nil if nobody has asked.
func progressOf(ctx context.Context) choices.Progress {
	report, _ := ctx.Value(progressKey{}).(choices.Progress)
	return report
}
