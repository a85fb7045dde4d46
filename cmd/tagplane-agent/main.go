// Command tagplane-agent tells Kubernetes what a node is, what it can do and how it is.
package main

import (
	"os"

	"github.com/tagplane/tagplane/internal/cli/agentcmd"
	"github.com/tagplane/tagplane/internal/cli/console"
)

func main() {
	c := console.System()
	os.Exit(c.Execute(console.SignalContext(), agentcmd.Root(c), os.Args[1:]))
}
