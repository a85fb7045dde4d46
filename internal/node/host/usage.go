package host

// Usage is what statfs says of a filesystem.
type Usage struct {
	// Device is "major:minor", as in mountinfo.
	Device string
	// Btrfs gives each subvolume a device number that mountinfo does not show.
	Btrfs bool
	// Available is less than Free by what is reserved for root.
	Size, Free, Available uint64
	Inodes, FreeInodes    uint64
}

// Usage measures the filesystem that holds a file. It blocks for as long as a
// network filesystem's server is away.
func (h *Host) Usage(name string) (Usage, error) { return at(h, name, statfs) }
