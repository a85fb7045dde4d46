package templatecmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/inputflags"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/template/expr"
)

func evalCommand(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval EXPR",
		Short: "Print the value of one template expression, as JSON",
		Long: `Print the value of one template expression, as JSON. Write it without ${ }.

No template says what type an input has, so the value of --input is read as JSON
where it is JSON, and as text otherwise.

Functions:
  ` + strings.Join(console.Wrap(strings.Join(expr.FunctionNames(), " "), 76), "\n  "),
		Example: `  tagplane eval '"env:" + to_lower(input.stage)' --input stage=PROD
  tagplane eval 'map_by(input.disks, d => d.size)' --inputs inputs.yaml
  tagplane eval '-7 / 2'`,
		Annotations:       map[string]string{console.TakesExpression: "true"},
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	inputs := inputflags.Add(c, cmd)
	around := addSurroundings(c, cmd)
	format := console.FormatFlag(cmd, console.Text, console.JSON)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		options, err := inputs.UntypedOptions()
		if err == nil {
			err = around.apply(&options)
		}
		if err != nil {
			return err
		}
		value, warnings, err := template.Eval("<expression>", args[0], options)
		if c.Warn(warnings...); err != nil {
			return err
		}
		if *format == console.JSON {
			return c.JSON(value)
		}
		line, _ := value.MarshalJSON()
		_, err = fmt.Fprintf(c.Stdout, "%s\n", line)
		return err
	}
	return cmd
}
