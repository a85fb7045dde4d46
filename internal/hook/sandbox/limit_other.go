//go:build !linux

package sandbox

// limitMemory does nothing where RLIMIT_DATA does not cover Go's heap. Watching
// the heap still ends a script that passes the limit.
func limitMemory(uint64) error { return nil }
