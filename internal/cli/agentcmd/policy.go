package agentcmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/node/policy"
)

func policyCommand(s *shared) *cobra.Command {
	return &cobra.Command{
		Use:   "policy",
		Short: "Print the admission policy for this configuration",
		Long: `Print the admission policy that confines the agents' token to the labels,
annotations and conditions of this configuration and domain. Apply it before
you give the agents a new label or check.`,
		Example: "  tagplane-agent policy --config agent.yaml | kubectl apply -f -",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			in, err := s.open()
			if err != nil {
				return err
			}
			_, err = fmt.Fprint(s.Stdout, policy.Generate(in.keys, in.config.Off))
			return err
		},
	}
}
