package sandbox

import (
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/dop251/goja"

	"github.com/tagplane/tagplane/internal/hook/protocol"
)

// certainlyTooBig is the heap at which a script is stopped without waiting for a
// collection, while its line can still be told: the kernel's limit comes soon after.
const certainlyTooBig = protocol.MemoryLimit * 11 / 8

// run gives a job a fresh runtime, and watches its time and memory.
func (c *child) run(job protocol.Job) protocol.Done {
	if heapBytes() > protocol.MemoryLimit/8 {
		runtime.GC() // what the last script left must not count against this one
	}
	vm := goja.New()
	log := &logger{send: func(line protocol.LogLine) { _ = c.out.Encode(protocol.Message{Log: &line}) }}
	defer log.close()
	finished := make(chan protocol.Done, 1)
	go func() { finished <- c.execute(vm, job, log) }()

	deadline := time.NewTimer(job.Timeout)
	poll := time.NewTicker(2 * time.Millisecond)
	defer deadline.Stop()
	defer poll.Stop()
	var held chan uint64 // not nil while a collection runs
	for {
		select {
		case done := <-finished:
			if heap := heapBytes(); heap > certainlyTooBig || heap > protocol.MemoryLimit && heldBytes() > protocol.MemoryLimit {
				done = protocol.Done{Failure: protocol.TooBig, Spent: true}
			}
			runtime.KeepAlive(vm)
			return done
		case <-deadline.C:
			return stop(vm, finished, protocol.TooSlow(job.Timeout))
		case bytes := <-held:
			if held = nil; bytes > protocol.MemoryLimit {
				return stop(vm, finished, protocol.TooBig)
			}
		case <-poll.C:
			switch heap := heapBytes(); {
			case heap > certainlyTooBig:
				return stop(vm, finished, protocol.TooBig)
			case heap > protocol.MemoryLimit && held == nil:
				// On a busy machine the collector lags, and much of that may be garbage.
				held = make(chan uint64, 1)
				go func(result chan<- uint64) { result <- heldBytes() }(held)
			}
		}
	}
}

// stop finds the line that a script is on. The process then ends, which is what
// stops a script that is inside a built-in.
func stop(vm *goja.Runtime, finished <-chan protocol.Done, failure string) protocol.Done {
	vm.Interrupt(failure)
	done := protocol.Done{Failure: failure, Spent: true}
	select {
	case interrupted := <-finished:
		done.Line = interrupted.Line
	case <-time.After(100 * time.Millisecond):
		done.Line = stuckLine(vm)
	}
	return done
}

// stuckLine reads the stack of a runtime that has ignored an interrupt. It is
// then in a built-in, which leaves the stack alone; should that end just now,
// the worst outcome is a missing line.
func stuckLine(vm *goja.Runtime) (line int) {
	defer func() { _ = recover() }()
	return scriptLine(vm.CaptureCallStack(0, nil))
}

// guardStrings stops a script that asks for one huge string before it is made.
// Making it would kill the process, and the script's line would go unreported.
func guardStrings(vm *goja.Runtime) {
	prototype := stringPrototype(vm)
	for _, name := range []string{"repeat", "padStart", "padEnd"} {
		builtIn, _ := goja.AssertFunction(prototype.Get(name))
		must(prototype.Set(name, func(call goja.FunctionCall) goja.Value {
			length := call.Argument(0).ToFloat()
			if text, ok := call.This.(goja.String); ok && name == "repeat" {
				length *= float64(text.Length())
			}
			if length > protocol.MemoryLimit {
				vm.Interrupt(protocol.TooBig)
				return goja.Undefined()
			}
			result, err := builtIn(call.This, call.Arguments...)
			must(err)
			return result
		}))
	}
}

// heapBytes counts garbage too.
func heapBytes() uint64 { return metric("/memory/classes/heap/objects:bytes") }

// heldBytes collects garbage and returns what is left. It leaves out what the
// script allocates meanwhile, which this collection does not judge.
func heldBytes() uint64 {
	const allocated = "/gc/heap/allocs:bytes"
	before := metric(allocated)
	runtime.GC()
	heap := heapBytes()
	return heap - min(metric(allocated)-before, heap)
}

func metric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
