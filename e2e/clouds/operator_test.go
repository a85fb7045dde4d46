//go:build e2e

package clouds_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/tagplane/tagplane/internal/testkit/moto"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

// operator runs the commands in a folder, on an AWS account behind a proxy.
type operator struct {
	t      *testing.T
	dir    string
	env    []string
	config sdk.Config
	ec2    *ec2.Client
	// account leads through the proxy.
	account inventory.Account
	// intercept, if set, sees each request's action, and reports whether to refuse it.
	intercept atomic.Pointer[func(action string) bool]
}

func newOperator(t *testing.T, account inventory.Account) *operator {
	o := &operator{t: t, dir: t.TempDir(), account: account, config: sdk.Config{
		Region: moto.Region, BaseEndpoint: new(account.Endpoint), Credentials: credentials.NewStaticCredentialsProvider("testing", "testing", ""),
	}}
	o.ec2 = ec2.NewFromConfig(o.config)
	o.env = []string{"TAGPLANE_INVENTORY=inventory", "TAGPLANE_LEDGER=ledger.db", "AWS_ACCESS_KEY_ID=testing", "AWS_SECRET_ACCESS_KEY=testing"}
	forward := httputil.NewSingleHostReverseProxy(must(url.Parse(account.Endpoint))(t))
	forward.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {} // a killed command hangs up
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		form, _ := url.ParseQuery(string(body))
		if intercept := o.intercept.Load(); intercept != nil && (*intercept)(form.Get("Action")) {
			http.Error(w, "<Response><Errors><Error><Code>TagPolicyViolation</Code><Message>no</Message></Error></Errors></Response>", http.StatusBadRequest)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	o.account.Endpoint = proxy.URL
	o.connect(o.account)
	return o
}

func (o *operator) connect(accounts ...inventory.Account) {
	o.write("inventory/accounts.yaml", string(must((&inventory.Inventory{Accounts: accounts}).YAML())(o.t)))
}

func (o *operator) write(name, text string) {
	path := filepath.Join(o.dir, name)
	check(o.t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(o.t, os.WriteFile(path, []byte(text), 0o600))
}

func (o *operator) command(line string) *exec.Cmd {
	cmd := exec.Command("tagplane", strings.Fields(line)...)
	cmd.Dir, cmd.Env = o.dir, o.env
	return cmd
}

// run requires an exit code, and returns the standard output.
func (o *operator) run(code int, line string) string {
	o.t.Helper()
	var stderr strings.Builder
	cmd := o.command(line)
	cmd.Stderr = &stderr
	stdout, _ := cmd.Output()
	if got := cmd.ProcessState.ExitCode(); got != code {
		o.t.Fatalf("`tagplane %s` exits %d, want %d:\n%s\n%s", line, got, code, stdout, &stderr)
	}
	return string(stdout)
}

// launch makes an instance with a boot disk, and returns its id.
func (o *operator) launch(texts ...string) string {
	var given []types.Tag
	for _, t := range tags(texts...) {
		given = append(given, types.Tag{Key: &t.Key, Value: &t.Value})
	}
	return *must(o.ec2.RunInstances(o.t.Context(), &ec2.RunInstancesInput{
		ImageId: new(moto.Image), MinCount: new(int32(1)), MaxCount: new(int32(1)),
		TagSpecifications: []types.TagSpecification{{ResourceType: types.ResourceTypeInstance, Tags: given}},
	}))(o.t).Instances[0].InstanceId
}

func (o *operator) want(id string, texts ...string) {
	o.t.Helper()
	var got tag.Set
	filter := types.Filter{Name: new("resource-id"), Values: []string{id}}
	for _, t := range must(o.ec2.DescribeTags(o.t.Context(), &ec2.DescribeTagsInput{Filters: []types.Filter{filter}}))(o.t).Tags {
		got = append(got, tag.Tag{Key: *t.Key, Value: *t.Value})
	}
	if got = tag.NewSet(got...); !slices.Equal(got, tags(texts...)) {
		o.t.Errorf("%s has %v, want %v", id, got, texts)
	}
}
