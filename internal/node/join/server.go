package join

import (
	"fmt"
	"net"
	"strings"

	"github.com/tagplane/tagplane/internal/node/host"
	"github.com/tagplane/tagplane/internal/source"
)

func (o Options) localServer() (string, error) {
	if o.LocalServer != "" {
		return o.LocalServer, nil
	}
	data, err := o.Host.Read(host.APIServerManifest)
	if err != nil {
		return "", fmt.Errorf("%w; --local-server gives the address without it", err)
	}
	return advertisedServer(source.File{Name: host.APIServerManifest, Text: data})
}

// advertisedServer reads the API server's address from its static Pod. kubeadm
// puts that address in the serving certificate, and not 127.0.0.1.
func advertisedServer(manifest source.File) (string, error) {
	pod, problems := manifest.Document("a Pod")
	if err := problems.Err(); err != nil {
		return "", err
	}
	address, port := "127.0.0.1", "6443"
	for _, container := range pod.Get("spec").Get("containers").Entries() {
		for _, list := range []string{"command", "args"} {
			for _, argument := range container.Get(list).Entries() {
				switch flag, value, _ := strings.Cut(argument.Scalar(), "="); {
				case value == "":
				case flag == "--advertise-address":
					address = value
				case flag == "--secure-port":
					port = value
				}
			}
		}
	}
	return "https://" + net.JoinHostPort(address, port), nil
}
