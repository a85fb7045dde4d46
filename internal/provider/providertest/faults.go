package providertest

import "sync"

// Faults is the bad luck that a fake cloud is told to have, and its counts. The
// zero value has none.
type Faults struct {
	mu                         sync.Mutex
	requests, writes, throttle int
	drop                       bool
	beforeWrite                func()
	intercept                  Interceptor
}

// Admit counts a request, and reports false if it is to be throttled.
func (f *Faults) Admit() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.requests++
	if f.throttle > 0 {
		f.throttle--
		return false
	}
	return true
}

// AdmitWrite counts a tag write and runs what BeforeWrite was given. It reports
// false if the write is to have no effect.
func (f *Faults) AdmitWrite() (lands bool) {
	var interfere func()
	f.locked(func() {
		f.writes++
		interfere = f.beforeWrite
		lands = !f.drop
		f.beforeWrite = nil
	})
	if interfere != nil {
		interfere()
	}
	return lands
}

// Throttle implements Fake.
func (f *Faults) Throttle(n int) { f.locked(func() { f.throttle = n }) }

// DropWrites implements Fake.
func (f *Faults) DropWrites(drop bool) { f.locked(func() { f.drop = drop }) }

// BeforeWrite implements Fake.
func (f *Faults) BeforeWrite(interfere func()) { f.locked(func() { f.beforeWrite = interfere }) }

// Requests implements Fake.
func (f *Faults) Requests() (n int) {
	f.locked(func() { n = f.requests })
	return n
}

// Writes implements Fake.
func (f *Faults) Writes() (n int) {
	f.locked(func() { n = f.writes })
	return n
}

// Fate is what becomes of a request.
type Fate int

// The fates.
const (
	Serve Fate = iota
	// LoseRequest fails without serving it, and LoseAnswer after serving it, in
	// a way that the client does not try again by itself.
	LoseRequest
	LoseAnswer
	// Deny answers that the permission is missing.
	Deny
)

// Interceptor decides on a request by the cloud's name for its operation, such
// as RunInstances or CloneVM_Task. It must not call the fake.
type Interceptor func(operation string) Fate

// Decide has intercept decide on every request from now on, in a fake that asks FateOf.
func (f *Faults) Decide(intercept Interceptor) { f.locked(func() { f.intercept = intercept }) }

// FateOf asks the interceptor, one request at a time.
func (f *Faults) FateOf(operation string) Fate {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.intercept == nil {
		return Serve
	}
	return f.intercept(operation)
}

func (f *Faults) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}
