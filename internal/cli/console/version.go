package console

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/base/version"
)

// AddVersion gives a program a version command, and a --version that says the same.
func (c *Console) AddVersion(root *cobra.Command) {
	root.Version = fmt.Sprintf("%s (%s, %s/%s)", version.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	root.SetVersionTemplate("{{.Name}} {{.Version}}\n")
	root.AddCommand(&cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  " + root.Name() + " version",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintln(c.Stdout, root.Name(), root.Version)
			return err
		},
	})
}
