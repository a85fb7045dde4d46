// Package sandbox is the child process in which hooks' scripts run.
//
// goja's built-ins ignore interrupts, and it has no limit on memory, so only a
// process of its own lets a script be stopped for certain. A script has no
// files, network or environment because nothing here offers it any.
package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"

	"github.com/tagplane/tagplane/internal/hook/protocol"
)

// RunIfChild serves hooks and exits if this process was started to, and
// otherwise returns at once. Call it first in main, and in the TestMain of any
// package whose tests run a script.
func RunIfChild() {
	if len(os.Args) != 2 || os.Args[1] != protocol.ChildFlag {
		return
	}
	if err := serve(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// child serves jobs until its input ends, which it also does when the parent dies.
type child struct {
	out      *json.Encoder
	programs map[string]program // by script
}

func serve(in io.Reader, out io.Writer) error {
	signal.Ignore(os.Interrupt) // Ctrl-C is for the parent to act on
	runtime.GOMAXPROCS(2)       // one for the script and one to watch it
	debug.SetMaxStack(64 << 20)
	debug.SetMemoryLimit(protocol.MemoryLimit * 3 / 4) // so that garbage is gone before it counts
	if err := limitMemory(protocol.MemoryLimit * 3 / 2); err != nil {
		return fmt.Errorf("limiting memory: %w", err)
	}
	c := child{out: json.NewEncoder(out), programs: map[string]program{}}
	jobs := json.NewDecoder(in)
	for message := (protocol.Message{Ready: true}); ; {
		if err := c.out.Encode(message); err != nil || message.Done != nil && message.Done.Spent {
			return err
		}
		var job protocol.Job
		if err := jobs.Decode(&job); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		message = protocol.Message{Done: new(c.run(job))}
	}
}
