// Command tagplane places cloud templates by their tags, and keeps tags right afterwards.
package main

import (
	"os"

	"github.com/tagplane/tagplane/internal/base/quickstart"
	"github.com/tagplane/tagplane/internal/cli"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/hook/sandbox"
)

func main() {
	quickstart.Done()
	sandbox.RunIfChild()
	os.Exit(cli.Run(console.SignalContext(), console.System(), os.Args[1:]))
}
