//go:build !unix

package postgres

import (
	"os/exec"
	"testing"
)

func unprivileged(testing.TB, *exec.Cmd, string) {}

func shutDown(*exec.Cmd) {}
