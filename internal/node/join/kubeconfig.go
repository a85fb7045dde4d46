package join

import (
	"context"
	"fmt"
	"io/fs"
	"path"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/tagplane/tagplane/internal/base/atomicfile"
	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/host"
)

// CopySuffix ends the name of the copy of the kubelet's kubeconfig.
const CopySuffix = ".before-join"

// kubeconfig is the kubelet's, as it was read.
type kubeconfig struct {
	host   *host.Host
	name   string
	data   []byte
	mode   fs.FileMode
	config *clientcmdapi.Config
}

func readKubeconfig(h *host.Host, name string) (kubeconfig, error) {
	info, err := h.Stat(name)
	if err != nil {
		return kubeconfig{}, err
	}
	k := kubeconfig{host: h, name: name, mode: info.Mode().Perm()}
	if k.data, err = h.Read(name); err != nil {
		return k, err
	}
	if k.config, err = kube.ParseKubeconfig(name, k.data); err != nil {
		return k, err
	}
	if current := k.config.Contexts[k.config.CurrentContext]; current == nil || k.config.Clusters[current.Cluster] == nil {
		return k, fmt.Errorf("%s: no current context with a cluster", name)
	}
	return k, nil
}

// with returns the configuration with another server for its current cluster.
func (k kubeconfig) with(server string) *clientcmdapi.Config {
	config := k.config.DeepCopy()
	config.Clusters[config.Contexts[config.CurrentContext].Cluster].Server = server
	return config
}

// probe reads the Node through server, just as the kubelet would. An open port
// or /readyz would prove nothing of its certificate or its rights.
func (k kubeconfig) probe(ctx context.Context, server, node string) error {
	config := k.with(server)
	for _, reference := range clientcmd.GetConfigFileReferences(config) {
		if *reference == "" {
			continue
		}
		if !path.IsAbs(*reference) {
			*reference = path.Join(path.Dir(k.name), *reference)
		}
		located, err := k.host.Locate(*reference)
		if err != nil {
			return err
		}
		*reference = located
	}
	rest, err := clientcmd.NewDefaultClientConfig(*config, &clientcmd.ConfigOverrides{}).ClientConfig()
	if err != nil {
		return host.Named(k.name, err)
	}
	client, err := kube.New(rest)
	if err == nil {
		_, err = kube.Get[kube.Node](ctx, client, kube.NodePath(node))
	}
	return err
}

// pointAt changes the file, after making the one copy that there will ever be.
func (k kubeconfig) pointAt(server string) error {
	if k.config.Clusters[k.config.Contexts[k.config.CurrentContext].Cluster].Server == server {
		return nil
	}
	data, err := clientcmd.Write(*k.with(server))
	if err != nil {
		return host.Named(k.name, err)
	}
	if _, _, err = k.host.Lstat(k.name + CopySuffix); host.Absent(err) {
		err = k.write(k.name+CopySuffix, k.data)
	}
	if err != nil {
		return err
	}
	return k.write(k.name, data)
}

func (k kubeconfig) restore() error {
	saved, err := readKubeconfig(k.host, k.name+CopySuffix)
	if err != nil {
		return err
	}
	return k.write(k.name, saved.data)
}

func (k kubeconfig) write(name string, data []byte) error {
	located, err := k.host.Locate(name)
	if err != nil {
		return err
	}
	return host.Named(name, atomicfile.Write(located, data, k.mode))
}
