package choices

import (
	"cmp"
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tagplane/tagplane/internal/base/pace"
)

// Progress is told how many of the templates are done. It may be called from
// several goroutines at once, and may be nil.
type Progress func(done, total int)

// lightSteps is more than an ordinary template takes, with all of its choices.
const lightSteps = 5_000_000

// Each works on the files with every processor, and returns the results in the
// order of the files.
func Each[Result any](ctx context.Context, files []*File, progress Progress, work func(context.Context, *File) (Result, error)) ([]Result, error) {
	results := make([]Result, len(files))
	var done atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		group.Go(func() (err error) {
			if err := ctx.Err(); err != nil {
				return err
			}
			ctx, paced := pace.Begin(ctx, nil, lightSteps)
			defer paced.End()
			if results[i], err = work(ctx, file); progress != nil {
				progress(int(done.Add(1)), len(files))
			}
			return cmp.Or(paced.Err(), err)
		})
	}
	return results, group.Wait()
}
