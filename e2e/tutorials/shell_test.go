//go:build e2e && unix

package tutorials

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/tagplane/tagplane/internal/testkit/process"
)

// shell is one bash, so that variables and background jobs last from step to step.
type shell struct {
	t        *testing.T
	commands io.Writer
	statuses *bufio.Reader
	outputs  string
}

func startShell(t *testing.T, dir string, env []string) *shell {
	bash := exec.Command(process.Program(t, "bash"), "--noprofile", "--norc", "-o", "pipefail")
	bash.Dir, bash.Env = dir, env
	bash.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	s := &shell{t: t, outputs: t.TempDir(), commands: must(bash.StdinPipe()), statuses: bufio.NewReader(must(bash.StdoutPipe()))}
	if err := bash.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-bash.Process.Pid, syscall.SIGKILL) // with its background jobs
		_ = bash.Wait()
	})
	return s
}

// run returns all that a command printed, and its exit code, which the next sees as $?.
func (s *shell) run(command string) (output string, status int) {
	file := must(os.CreateTemp(s.outputs, ""))
	defer file.Close()
	must(fmt.Fprintf(s.commands, "(exit ${status:-0}); { %s\n} </dev/null >%q 2>&1; status=$?; echo $status\n", command, file.Name()))
	if _, err := fmt.Fscanln(s.statuses, &status); err != nil {
		s.t.Fatalf("the shell ended at `%s`: %v", command, err)
	}
	return string(must(io.ReadAll(file))), status
}

func write(path, text string) {
	must(0, os.MkdirAll(filepath.Dir(path), 0o755))
	must(0, os.WriteFile(path, []byte(text), 0o600))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
