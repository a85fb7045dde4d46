package hardware

import (
	"bytes"

	"github.com/tagplane/tagplane/internal/node/host"
)

// smbiosSaysVM returns the evidence if the firmware declares a virtual machine.
// Only root can read the table, so an unreadable one says nothing.
func smbiosSaysVM(h *host.Host) string {
	// The single entry needs a module of the kernel, and the whole table Linux 4.2.
	for _, file := range []string{"/sys/firmware/dmi/entries/0-0/raw", "/sys/firmware/dmi/tables/DMI"} {
		if table, _ := h.Read(file); hasVirtualMachineBit(table) {
			return file + " has the virtual-machine bit"
		}
	}
	return ""
}

// hasVirtualMachineBit walks SMBIOS structures. Each has a type, a length, fields
// up to that length, and strings that end with two zero bytes.
func hasVirtualMachineBit(table []byte) bool {
	const (
		headerLength    = 4
		biosInformation = 0
		endOfTable      = 127
		extensionByte2  = 0x13
		virtualMachine  = 1 << 4
	)
	for len(table) >= headerLength {
		kind := table[0]
		length := int(table[1])
		switch {
		case kind == endOfTable, length < headerLength, length > len(table):
			return false
		case kind == biosInformation:
			return length > extensionByte2 && table[extensionByte2]&virtualMachine != 0
		}
		_, table, _ = bytes.Cut(table[length:], []byte{0, 0})
	}
	return false
}
