package console

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// SignalContext returns a context that an interrupt cancels, so that work can
// stop cleanly; a second interrupt ends the process. The signals are caught
// only once something waits on the context: until then, as when a command is
// computing or reading standard input, the first one ends the process.
func SignalContext() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	return signalContext{ctx, sync.OnceFunc(func() {
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
		go func() {
			<-signals
			signal.Stop(signals)
			cancel()
		}()
	})}
}

type signalContext struct {
	context.Context
	listen func()
}

func (c signalContext) Done() <-chan struct{} {
	c.listen()
	return c.Context.Done()
}
