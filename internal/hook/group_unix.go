//go:build unix

package hook

import (
	"os/exec"
	"syscall"
)

// leadGroup lets kill reach the processes that a program starts.
func leadGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func kill(cmd *exec.Cmd) { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
