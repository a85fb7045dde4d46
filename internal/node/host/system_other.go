//go:build !linux

package host

import (
	"errors"
	"io/fs"
	"os/exec"
	"syscall"
)

// Only a saved tree can be inspected on other systems.

func chroot(string) *syscall.SysProcAttr { return nil }

func inOwnGroup(*exec.Cmd) (cleanUp func()) { return func() {} }

func isProcfs(string) bool { return false }

func statfs(string) (Usage, error) {
	return Usage{}, errors.New("filesystems are measured only on Linux")
}

// Owner returns "uid:gid" on Linux, and here nothing.
func Owner(fs.FileInfo) string { return "" }
