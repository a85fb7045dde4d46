package host

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

func chroot(root string) *syscall.SysProcAttr { return &syscall.SysProcAttr{Chroot: root} }

// inOwnGroup makes cmd, when it is cancelled, take along what it has started. cleanUp does so after any end.
func inOwnGroup(cmd *exec.Cmd) (cleanUp func()) {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Setpgid = true
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	cmd.Cancel = func() error { return unix.Kill(-cmd.Process.Pid, unix.SIGKILL) }
	return func() {
		if cmd.Process == nil || cmd.Cancel() != nil {
			return
		}
		// As a container's first process, the agent inherits the orphans.
		for {
			if _, err := unix.Wait4(-cmd.Process.Pid, nil, 0, nil); err != nil && !errors.Is(err, unix.EINTR) {
				return
			}
		}
	}
}

func isProcfs(folder string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(folder, &stat) == nil && stat.Type == unix.PROC_SUPER_MAGIC
}

//nolint:unconvert // The types of these fields differ between architectures.
func statfs(located string) (Usage, error) {
	var file unix.Stat_t
	if err := unix.Stat(located, &file); err != nil {
		return Usage{}, err
	}
	var stat unix.Statfs_t
	if err := unix.Statfs(located, &stat); err != nil {
		return Usage{}, err
	}
	block := uint64(stat.Frsize)
	return Usage{
		Device: fmt.Sprintf("%d:%d", unix.Major(uint64(file.Dev)), unix.Minor(uint64(file.Dev))),
		Btrfs:  uint32(stat.Type) == unix.BTRFS_SUPER_MAGIC,
		Size:   stat.Blocks * block, Free: stat.Bfree * block, Available: stat.Bavail * block,
		Inodes: stat.Files, FreeInodes: stat.Ffree,
	}, nil
}

// Owner returns "uid:gid".
func Owner(info fs.FileInfo) string {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return fmt.Sprintf("%d:%d", stat.Uid, stat.Gid)
	}
	return ""
}
