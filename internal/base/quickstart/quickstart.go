// Package quickstart holds off garbage collection while the program's packages
// initialize. The clouds' SDKs build megabytes of tables then, none of it
// garbage, and collecting it takes longer than a simulation does.
//
// It imports almost nothing, so that it is among the first to initialize.
package quickstart

import "runtime/debug"

var usual = debug.SetGCPercent(-1)

// Done turns collection back on. It is the first thing that main calls.
func Done() { debug.SetGCPercent(usual) }
