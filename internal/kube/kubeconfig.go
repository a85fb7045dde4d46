package kube

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
)

// ErrNoCluster says that no kubeconfig was named or found.
var ErrNoCluster = errors.New("no cluster is configured")

// FindCluster finds a cluster and its default namespace as kubectl does: in the
// kubeconfig that is named, then $KUBECONFIG, ~/.kube/config, and a Pod's service
// account. Both arguments may be empty. No error quotes a credential.
func FindCluster(kubeconfig, contextName string) (config *rest.Config, namespace string, err error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	rules.MigrationRules = nil
	rules.WarnIfAllMissing = false
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: contextName})
	if _, err := loader.RawConfig(); err != nil {
		return nil, "", whyNotLoaded(rules)
	}
	if config, err = loader.ClientConfig(); err == nil {
		namespace, _, err = loader.Namespace()
	}
	switch {
	case clientcmd.IsEmptyConfig(err):
		return nil, "", ErrNoCluster
	case err != nil:
		return nil, "", misconfigured(err)
	}
	config.BearerToken = strings.TrimSpace(config.BearerToken) // a block scalar ends in a line break
	return config, namespace, nil
}

// misconfigured leaves out the user and password of any URL that err quotes.
func misconfigured(err error) error {
	return errors.New("reading the kubeconfig: " + regexp.MustCompile(`://[^"]*@`).ReplaceAllString(err.Error(), "://"))
}

// whyNotLoaded finds the file at fault again, since the loader's own error can
// quote every token and key in it.
func whyNotLoaded(rules *clientcmd.ClientConfigLoadingRules) error {
	for _, name := range rules.GetLoadingPrecedence() {
		data, err := os.ReadFile(name)
		switch {
		case err == nil:
			_, err = ParseKubeconfig(name, data)
		case errors.Is(err, fs.ErrNotExist) && rules.ExplicitPath == "":
			continue
		default:
			err = source.Unreadable(name, err)
		}
		if err != nil {
			return fmt.Errorf("reading the kubeconfig: %w", err)
		}
	}
	return errors.New("reading the kubeconfig: it cannot be loaded; kubectl config view says why")
}

// ParseKubeconfig reads a kubeconfig. Its error has a place, and quotes no credential.
func ParseKubeconfig(name string, data []byte) (*clientcmdapi.Config, error) {
	if config, err := clientcmd.Load(data); err == nil {
		return config, nil
	}
	file, err := source.Decode(name, data)
	if err != nil {
		return nil, err
	}
	documents, problems := file.Documents()
	if mistakes := problems.Only(diag.Error); len(mistakes) > 0 {
		return nil, diag.Errorf(mistakes[0].Pos, "this is not valid YAML, so it is no kubeconfig")
	}
	for _, document := range documents {
		if err := repeatedName(document); err != nil {
			return nil, err
		}
	}
	return nil, diag.Errorf(diag.Pos{File: name}, "this is not a kubeconfig, or one of its fields is malformed")
}

// repeatedName finds the usual mistake of merging two kubeconfigs by hand.
func repeatedName(kubeconfig *source.Node) error {
	for _, list := range []string{"clusters", "contexts", "users"} {
		lines := map[string]int{}
		for _, entry := range kubeconfig.Get(list).Entries() {
			name := entry.Get("name").Scalar()
			if line, ok := lines[name]; ok {
				return diag.Errorf(entry.Pos, "%s has the name %q already on line %d", list, name, line)
			}
			lines[name] = entry.Pos.Line
		}
	}
	return nil
}
