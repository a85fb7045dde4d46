package placement

// CopyLaddersAfter sets when a request gets ladders of its own, until undo is called.
func CopyLaddersAfter(writes int) (undo func()) {
	before := writesBeforeLadders
	writesBeforeLadders = writes
	return func() { writesBeforeLadders = before }
}
