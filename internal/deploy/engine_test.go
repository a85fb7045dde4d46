package deploy_test

import (
	"os"
	"testing"

	"github.com/tagplane/tagplane/internal/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/hook/sandbox"
	"github.com/tagplane/tagplane/internal/store/storetest"
)

func TestMain(m *testing.M) {
	sandbox.RunIfChild()
	os.Exit(m.Run())
}

func TestOnSQLite(t *testing.T) { deploytest.Run(t, storetest.SQLite, 1) }
