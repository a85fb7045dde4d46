//go:build !unix

package hook

import "os/exec"

func leadGroup(*exec.Cmd) {}

func kill(cmd *exec.Cmd) { _ = cmd.Process.Kill() }
