package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// systemPath is searched whatever $PATH is: a service's often lacks sbin.
const systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// ErrNoProgram is in the error of Run when there is no such program to run.
var ErrNoProgram = errors.New("was not found")

// Output is what a program printed, and how it ended.
type Output struct {
	Program        string
	Stdout, Stderr []byte
	ExitCode       int
}

// Err returns an error with the program's last words, unless it succeeded.
func (o Output) Err() error {
	if o.ExitCode == 0 {
		return nil
	}
	words := strings.Join(strings.Fields(string(o.Stderr)), " ")
	if words == "" {
		return fmt.Errorf("%s exited with %d", o.Program, o.ExitCode)
	}
	return fmt.Errorf("%s exited with %d: %s", o.Program, o.ExitCode, strings.ToValidUTF8(words[max(len(words)-300, 0):], ""))
}

// Run runs one of the host's programs in the C locale. An exit code is not an
// error: see Output.Err.
func (h *Host) Run(ctx context.Context, program string, args ...string) (Output, error) {
	cmd, err := h.command(ctx, program, args)
	if err != nil {
		return Output{}, err
	}
	var stdout, stderr boundedBuffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	err = run(cmd)
	return ended(ctx, Output{Program: program, Stdout: stdout.kept.Bytes(), Stderr: stderr.kept.Bytes()}, err)
}

// RunPlugin is Run for a site's own program, which may be a path and may behave in any way.
// Only the start of its standard output is kept, and no process that it starts outlives it.
func (h *Host) RunPlugin(ctx context.Context, program string, args ...string) (Output, error) {
	cmd, err := h.command(ctx, program, args)
	if err != nil {
		return Output{}, err
	}
	var stdout headBuffer
	cmd.Stdout = &stdout
	defer inOwnGroup(cmd)()
	if err = run(cmd); errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return ended(ctx, Output{Program: program, Stdout: stdout.kept}, err)
}

func run(cmd *exec.Cmd) error {
	cmd.Env = append(cmd.Environ(), "LC_ALL=C")
	cmd.WaitDelay = time.Second // for a child that keeps the pipes open
	return cmd.Run()
}

func ended(ctx context.Context, output Output, err error) (Output, error) {
	if ctx.Err() != nil {
		return output, fmt.Errorf("%s did not finish: %w", output.Program, context.Cause(ctx))
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		output.ExitCode = exit.ExitCode()
		return output, nil
	}
	return output, Named(output.Program, err)
}

func (h *Host) command(ctx context.Context, program string, args []string) (*exec.Cmd, error) {
	switch {
	case len(h.tools) > 0:
		return localCommand(ctx, h.tools, program, args)
	case h.IsLocal():
		return localCommand(ctx, filepath.SplitList(os.Getenv("PATH")+":"+systemPath), program, args)
	case !h.isRunning():
		// This machine's programs would describe this machine, and the tree's cannot be trusted.
		return nil, fmt.Errorf("%s %w: the root is a saved tree, and --tools is not given", program, ErrNoProgram)
	}
	for _, name := range candidates(strings.Split(systemPath, ":"), program) {
		if h.Exists(name) {
			cmd := exec.CommandContext(ctx, name, args...)
			// In a chroot systemctl would ignore its command, and systemd's
			// private socket does not work from another PID namespace.
			cmd.Env = []string{"PATH=" + systemPath, "SYSTEMD_IGNORE_CHROOT=1", "SYSTEMCTL_FORCE_BUS=1"}
			cmd.Dir = "/"
			cmd.SysProcAttr = chroot(h.root)
			return cmd, nil
		}
	}
	return nil, fmt.Errorf("%s %w on the host", program, ErrNoProgram)
}

// isRunning tells a mounted host from a saved tree, even one whose /proc is a link to this machine's.
func (h *Host) isRunning() bool {
	proc, err := h.Locate("/proc")
	return err == nil && isProcfs(proc)
}

// candidates returns where a program may be.
func candidates(folders []string, program string) (names []string) {
	if path.IsAbs(program) {
		return []string{program}
	}
	for _, folder := range folders {
		if folder != "" {
			names = append(names, path.Join(folder, program))
		}
	}
	return names
}

func localCommand(ctx context.Context, folders []string, program string, args []string) (*exec.Cmd, error) {
	for _, name := range candidates(folders, program) {
		name, err := filepath.Abs(name)
		if err == nil {
			_, err = exec.LookPath(name)
		}
		if err == nil {
			return exec.CommandContext(ctx, name, args...), nil
		}
		if path.IsAbs(program) && errors.Is(err, fs.ErrPermission) {
			return nil, fmt.Errorf("%s is not executable", program)
		}
	}
	return nil, fmt.Errorf("%s %w", program, ErrNoProgram)
}

// headBuffer drops all but the first 4 KiB, as Node Problem Detector does.
type headBuffer struct{ kept []byte }

func (b *headBuffer) Write(data []byte) (int, error) {
	b.kept = append(b.kept, data[:min(len(data), 4<<10-len(b.kept))]...)
	return len(data), nil
}

// boundedBuffer stops a runaway program from using up the agent's memory.
type boundedBuffer struct{ kept bytes.Buffer }

func (b *boundedBuffer) Write(data []byte) (int, error) {
	if b.kept.Len()+len(data) > maxFileBytes {
		return 0, fmt.Errorf("printed more than %d MiB", maxFileBytes>>20)
	}
	return b.kept.Write(data)
}
