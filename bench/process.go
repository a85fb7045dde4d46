package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"github.com/tagplane/tagplane/internal/base/words"
)

// writeFleet is set in a child process, which makes the large files so that
// this one stays small.
const writeFleet = "TAGPLANE_BENCH_WRITE_FLEET"

func writeFleetFile(what string) error {
	computes, format, _ := strings.Cut(what, " ")
	inv := fleet{computes: must(strconv.Atoi(computes))}.inventory()
	if format == "JSON" {
		return json.NewEncoder(os.Stdout).Encode(inv)
	}
	_, err := os.Stdout.Write(must(inv.YAML()))
	return err
}

// processTable times the built program from start to exit.
func processTable() error {
	if !wanted("process") {
		return nil
	}
	dir, err := os.MkdirTemp("", "tagplane-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	header("Whole process", "Time", "Peak memory")
	if err := process("`simulate` three-tier.yaml on the example estate", 21, "simulate", "../examples/templates/three-tier.yaml", "-i", "../examples/inventory"); err != nil {
		return err
	}
	for _, computes := range []int{10_000, 100_000} {
		for _, format := range []string{"JSON", "YAML"} {
			if err := load(filepath.Join(dir, "fleet"), computes, format); err != nil {
				return err
			}
		}
	}
	return nil
}

func load(path string, computes int, format string) error {
	file := must(os.Create(path))
	writer := exec.Command(must(os.Executable()))
	writer.Env = append(os.Environ(), fmt.Sprint(writeFleet, "=", computes, " ", format))
	writer.Stdout = file
	if err := errors.Join(writer.Run(), file.Close()); err != nil {
		return err
	}
	return process("Load and index "+words.Count(computes, "compute")+" from "+format, 3, "replay", os.DevNull, "-i", path)
}

func process(name string, runs int, args ...string) (err error) {
	var peak int64
	elapsed := median(runs, nil, func() {
		cmd := exec.Command(*binary, args...)
		if output, failure := cmd.CombinedOutput(); failure != nil {
			err = fmt.Errorf("%s: %w\n%s", cmd, failure, output)
			return
		}
		peak = max(peak, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	})
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	if err == nil {
		row(name, duration(elapsed), words.Number(peak/1e6)+" MB")
	}
	return err
}
