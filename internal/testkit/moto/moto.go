// Package moto starts the AWS simulator of that name for end-to-end tests.
package moto

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/tagplane/tagplane/internal/testkit/process"
	"github.com/tagplane/tagplane/inventory"
)

const (
	// Region is the one region of the account that Start returns.
	Region = "us-east-1"
	// Image is one of the images that moto comes with.
	Image = "ami-1e749f67"
)

// Start runs moto on loopback until the test ends, and returns an account named
// "aws" that reaches it. It puts the account's fake keys in the environment and
// hides any real ones, also from child processes, so the test cannot be parallel.
func Start(tb testing.TB) inventory.Account {
	tb.Helper()
	program := process.Program(tb, "moto_server")
	missing := filepath.Join(tb.TempDir(), "missing")
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "testing", "AWS_SECRET_ACCESS_KEY": "testing", "AWS_SESSION_TOKEN": "", "AWS_PROFILE": "",
		"AWS_CONFIG_FILE": missing, "AWS_SHARED_CREDENTIALS_FILE": missing, "AWS_EC2_METADATA_DISABLED": "true",
	} {
		tb.Setenv(name, value)
	}
	// To moto, an empty profile is one that cannot be found. Setenv has arranged to restore it.
	if err := os.Unsetenv("AWS_PROFILE"); err != nil {
		tb.Fatal(err)
	}
	port := strconv.Itoa(process.FreePort(tb))
	process.Start(tb, exec.Command(program, "-H", "127.0.0.1", "-p", port))

	address := net.JoinHostPort("127.0.0.1", port)
	process.Await(tb, "moto", func() error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	return inventory.Account{
		Meta: inventory.Meta{Name: "aws"}, Type: inventory.AWS, Regions: []string{Region},
		Connection: inventory.Connection{
			Endpoint:    "http://" + address,
			UsernameEnv: "AWS_ACCESS_KEY_ID", PasswordEnv: "AWS_SECRET_ACCESS_KEY",
		},
	}
}
