package servecmd

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/hook/remote"
	"github.com/tagplane/tagplane/internal/provider"
)

// The variables that hold the server's own secrets.
const (
	adminTokenVariable   = "TAGPLANE_ADMIN_TOKEN"
	secretKeyVariable    = "TAGPLANE_SECRET_KEY"
	databaseVariable     = "TAGPLANE_DATABASE"
	clientSecretVariable = "TAGPLANE_OIDC_CLIENT_SECRET"
)

const (
	defaultRate       = 1000
	shortestSafeToken = 20
	maxKeep           = 100 * 365
)

func (s *command) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	service := &s.config.Control
	flags.StringVar(&s.listen, "listen", "127.0.0.1:8420", "the `ADDRESS` to listen on")
	flags.StringVar(&s.config.Data, "data", "", "the `DIR` of the embedded database (default ~/.local/state/tagplane/server)")
	flags.StringVar(&s.config.Database, "database", "", "a postgres:// `URL`, for several replicas (or "+databaseVariable+")")
	flags.StringVar(&s.config.PublicURL, "public-url", "", "the `URL` at which browsers reach the server")
	flags.StringVar(&s.tls.cert, "tls-cert", "", "serve HTTPS with the certificates in this PEM `FILE`")
	flags.StringVar(&s.tls.key, "tls-key", "", "the PEM `FILE` of the certificate's key")
	flags.StringVar(&s.secretsFile, "secrets", "", "a YAML `FILE` of each project's values for secret.NAME")
	flags.StringVar(&service.Engine.AccountFiles, "account-files", "", "the `DIR` that an inventory's caFile and kubeconfig may lie in")
	flags.BoolVar(&service.Engine.AllowPrograms, "allow-programs", false, "run hooks in Python and PowerShell, which no sandbox holds")
	flags.StringArrayVar(&service.Imports, "import", nil, "import this `ACCOUNT` again on a schedule; repeatable")
	flags.DurationVar(&service.ImportEvery, "import-every", time.Hour, "the time between imports")
	flags.DurationVar(&service.ReconcileEvery, "reconcile-every", time.Hour, "the time between runs of enforced tag rules; 0 for never")
	flags.IntVar(&service.Keep.AuditDays, "keep-audit", 0, "erase entries of the audit log after `DAYS` (default: never)")
	flags.IntVar(&service.Keep.RunDays, "keep-runs", 0, "erase tag runs after `DAYS`, which ends undoing them (default: never)")
	flags.IntVar(&service.Keep.DeletedDays, "keep-deleted", 0, "erase a deployment `DAYS` after its deletion (default: never)")
	flags.Float64Var(&service.Rate, "rate-limit", defaultRate, "the requests a second that one token may make; 0 for no limit")
	flags.DurationVar(&s.drain, "drain", 0, "when stopping, go on answering for this long while /readyz fails")
	s.oidc.add(cmd)
	s.logFormat = console.ChoiceFlag(cmd, "log-format", "", console.Text, "the log's format", console.Text, console.JSON)
	s.logLevel = console.ChoiceFlag(cmd, "log-level", "", "info", "the least to log", "debug", "info", "warn", "error")
	cmd.MarkFlagsMutuallyExclusive("data", "database")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
}

// configure completes s.config from the environment, and refuses bad flags.
func (s *command) configure() (err error) {
	config := &s.config
	service := &config.Control
	engine := &service.Engine
	engine.Logger = s.logger()
	engine.Now = s.Now
	engine.Open = s.open
	engine.Env = provider.Env{Getenv: s.accountVariable}
	engine.Remote = remote.Client{Env: engine.Env, Now: s.Now}
	config.SecretKey = s.Getenv(secretKeyVariable)
	service.AdminToken = strings.TrimSpace(s.Getenv(adminTokenVariable))
	if service.AdminToken != "" && len(service.AdminToken) < shortestSafeToken {
		engine.Logger.Warn(adminTokenVariable + " is short enough to guess; `openssl rand -hex 32` makes a good one")
	}
	switch keep := service.Keep; {
	case !(service.Rate >= 0):
		return errors.New("--rate-limit cannot be negative")
	case min(keep.AuditDays, keep.RunDays, keep.DeletedDays) < 0 || max(keep.AuditDays, keep.RunDays, keep.DeletedDays) > maxKeep:
		return fmt.Errorf("--keep-audit, --keep-runs and --keep-deleted take 1 to %d days, or 0 for never", maxKeep)
	case service.ImportEvery < time.Second || service.ReconcileEvery != 0 && service.ReconcileEvery < time.Second:
		return errors.New("--import-every and --reconcile-every are at least 1s")
	}
	if service.Engine.AccountFiles != "" {
		if service.Engine.AccountFiles, err = filepath.Abs(service.Engine.AccountFiles); err != nil {
			return err
		}
	}
	if s.secretsFile != "" {
		secrets, err := readSecrets(s.secretsFile, s.Stdin)
		if err != nil {
			return err
		}
		engine.Secrets = secrets.lookUp
	}
	config.OIDC, err = s.oidc.config(s.Console)
	return cmp.Or(err, s.checkPublicURL(), s.chooseDatabase())
}

// accountVariable keeps an inventory from naming the server's own secrets as a cloud's password.
func (s *command) accountVariable(name string) string {
	switch strings.ToUpper(name) {
	case adminTokenVariable, secretKeyVariable, databaseVariable, clientSecretVariable, "PGPASSWORD", "PGSSLPASSWORD":
		return ""
	}
	return s.Getenv(name)
}

func (s *command) checkPublicURL() error {
	if s.config.PublicURL = strings.TrimRight(s.config.PublicURL, "/"); s.config.PublicURL == "" {
		return nil
	}
	address, err := url.Parse(s.config.PublicURL)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || s.config.PublicURL != address.Scheme+"://"+address.Host {
		return errors.New("--public-url is an address without a path, such as https://tagplane.example.com")
	}
	return nil
}

func (s *command) chooseDatabase() error {
	config := &s.config
	if config.Data != "" {
		return nil
	}
	if config.Database = cmp.Or(config.Database, strings.TrimSpace(s.Getenv(databaseVariable))); config.Database != "" {
		return nil
	}
	state, ok := s.StateFolder()
	if !ok {
		return errors.New("there is no home folder to keep the database in; give --data DIR")
	}
	config.Data = filepath.Join(state, "server")
	return nil
}
