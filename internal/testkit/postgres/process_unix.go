//go:build unix

package postgres

import (
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
	"testing"
)

// unprivileged makes cmd run as nobody, who is given dir, if the tests run as
// root: PostgreSQL refuses to.
func unprivileged(tb testing.TB, cmd *exec.Cmd, dir string) {
	tb.Helper()
	cmd.Dir = dir
	if os.Geteuid() != 0 {
		return
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		tb.Fatal(err)
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	if err := os.Chown(dir, uid, gid); err != nil {
		tb.Fatal(err)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
}

// shutDown stops the server at once. Killing it would leave its children and
// its shared memory behind.
func shutDown(server *exec.Cmd) {
	_ = server.Process.Signal(syscall.SIGQUIT)
	_ = server.Wait()
}
