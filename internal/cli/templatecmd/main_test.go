package templatecmd

import (
	"testing"

	"github.com/tagplane/tagplane/internal/cli/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m, "tagplane", Commands) }

func TestScripts(t *testing.T) { clitest.Run(t) }
