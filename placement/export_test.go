package placement

// CopyCapacityAfter sets when a request gets capacityIndexes of its own, until undo is called.
func CopyCapacityAfter(writes int) (undo func()) {
	before := writesBeforeCopy
	writesBeforeCopy = writes
	return func() { writesBeforeCopy = before }
}
