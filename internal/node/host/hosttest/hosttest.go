// Package hosttest makes up hosts for tests: a tree of files, and scripts in
// place of programs. Such a host never runs a program of this machine.
package hosttest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/node/host"
)

// Files maps a path to its contents. "-> TARGET" is a symbolic link, and a path
// that ends in a slash is a folder, which no one can read as a file.
type Files map[string]string

// Fake is a made-up host.
type Fake struct {
	*host.Host
	Root, Tools string
	tb          testing.TB
}

// New returns a host with the files and no programs.
func New(tb testing.TB, files ...Files) *Fake {
	tb.Helper()
	if runtime.GOOS != "linux" {
		tb.Skip("a host is a Linux machine")
	}
	f := &Fake{Root: tb.TempDir(), Tools: tb.TempDir(), tb: tb}
	var err error
	f.Host, err = host.Open(f.Root, []string{f.Tools})
	f.must(err)
	for _, some := range files {
		f.Write(some)
	}
	return f
}

func (f *Fake) must(err error) {
	f.tb.Helper()
	if err != nil {
		f.tb.Fatal(err)
	}
}

// Write adds or replaces files.
func (f *Fake) Write(files Files) {
	f.tb.Helper()
	for name, text := range files {
		located := filepath.Join(f.Root, name)
		f.must(os.MkdirAll(filepath.Dir(located), 0o755))
		switch target, isLink := strings.CutPrefix(text, "-> "); {
		case strings.HasSuffix(name, "/"):
			f.Remove(name)
			f.must(os.Mkdir(located, 0o755))
		case isLink:
			f.Remove(name)
			f.must(os.Symlink(target, located))
		default:
			f.must(os.WriteFile(located, []byte(text), 0o644))
		}
	}
}

// Remove deletes a file or a folder.
func (f *Fake) Remove(name string) {
	f.tb.Helper()
	f.must(os.RemoveAll(filepath.Join(f.Root, name)))
}

// Program installs a shell script, in which $ROOT is the host's root. A test
// that calls it must not be parallel: a script cannot start while another
// goroutine's child still holds it open for writing.
func (f *Fake) Program(name, script string) {
	f.tb.Helper()
	located := filepath.Join(f.Tools, name)
	f.must(os.WriteFile(located+".new", []byte("#!/bin/sh\nROOT='"+f.Root+"'\n"+script+"\n"), 0o755))
	f.must(os.Rename(located+".new", located))
}

// Prints installs a program that prints text, whatever it is asked.
func (f *Fake) Prints(name, text string) {
	f.tb.Helper()
	f.Write(Files{"/output/" + name: text})
	f.Program(name, `cat "$ROOT/output/`+name+`"`)
}

// PCI returns the files of one PCI device.
func PCI(address, vendor, device, class string) Files {
	folder := "/sys/bus/pci/devices/" + address
	return Files{folder + "/vendor": "0x" + vendor + "\n", folder + "/device": "0x" + device + "\n", folder + "/class": "0x" + class + "\n"}
}

// CPU returns the files of an x86 machine with these flags and a PCI host bridge.
func CPU(flags string) Files {
	files := PCI("0000:00:00.0", "8086", "1237", "060000")
	files["/proc/cpuinfo"] = "processor\t: 0\nvendor_id\t: GenuineIntel\nflags\t\t: fpu " + flags + "\n\n"
	files["/sys/class/misc/"] = ""
	return files
}

// Certificate returns a self-signed certificate as PEM.
func Certificate(tb testing.TB, name string, notBefore, notAfter time.Time) string {
	tb.Helper()
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		tb.Fatal(err)
	}
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotBefore: notBefore, NotAfter: notAfter}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		tb.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}
