// Command bench measures placement against Kubernetes' matching code and OR-Tools'
// CP-SAT, and prints the tables of docs/performance.md. Every ratio comes from one run.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"time"
)

var (
	only    = flag.String("only", "", "run only the tables and rows whose `name` holds this")
	profile = flag.String("cpuprofile", "", "write a CPU profile to `file`")
	binary  = flag.String("binary", "../bin/tagplane", "the built `program`, for the tables of whole processes")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	if computes := os.Getenv(writeFleet); computes != "" {
		return writeFleetFile(computes)
	}
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	fmt.Printf("%s, %s/%s, %d cores\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	// Processes go first: Linux reports a child's peak memory as no less than its parent's.
	return errors.Join(processTable(), decisionTable(), searchTable(), scalingTable())
}

func wanted(name string) bool { return strings.Contains(name, *only) }

func header(columns ...string) {
	fmt.Println()
	row(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

// median times work several times, each after an untimed prepare and a collection.
func median(runs int, prepare, work func()) time.Duration {
	times := make([]time.Duration, runs)
	for i := range times {
		if prepare != nil {
			prepare()
		}
		runtime.GC()
		start := time.Now()
		work()
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[runs/2]
}

// duration keeps three significant digits.
func duration(d time.Duration) string {
	switch {
	case d < 999*time.Microsecond:
		return fmt.Sprintf("%.3g µs", float64(d)/1e3)
	case d < 999*time.Millisecond:
		return fmt.Sprintf("%.3g ms", float64(d)/1e6)
	}
	return fmt.Sprintf("%.3g s", d.Seconds())
}

// must is for what can fail only if the benchmark's own input is wrong.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
