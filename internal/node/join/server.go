package join

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/node/host"
	"github.com/tagplane/tagplane/internal/source"
)

// ErrNoLocalServer is in the error of Run when the machine is no control plane. Nothing was changed.
var ErrNoLocalServer = errors.New("this machine has no API server, so nothing was changed")

// confirmLocalServer comes before any change, since the role would open a worker's firewall
// to a control plane's traffic. kubeadm writes the static Pod before the Node registers.
func (o Options) confirmLocalServer(ctx context.Context) error {
	_, err := o.Host.Stat(host.APIServerManifest)
	switch {
	case err == nil:
		_, err = o.localServer()
		return err
	case !host.Absent(err):
		return err
	case o.LocalServer == "":
		return fmt.Errorf("%w: there is no %s; a worker needs no join, and --local-server names an API server that is no static Pod",
			ErrNoLocalServer, host.APIServerManifest)
	}
	switch own, err := isOwnAddress(ctx, o.LocalServer); {
	case err != nil:
		return fmt.Errorf("--local-server: %w", err)
	case !own:
		return fmt.Errorf("%w: %s is not one of its addresses", ErrNoLocalServer, o.LocalServer)
	}
	if _, _, err := o.awaitLocalServer(ctx); err != nil {
		return fmt.Errorf("%w\nnothing was changed", err)
	}
	return nil
}

func isOwnAddress(ctx context.Context, server string) (bool, error) {
	address, err := url.Parse(server)
	if err != nil {
		return false, err
	}
	ips, err := net.DefaultResolver.LookupIP(ctx, "ip", address.Hostname())
	if err != nil {
		return false, err
	}
	interfaces, err := net.InterfaceAddrs()
	return slices.ContainsFunc(ips, func(ip net.IP) bool {
		return ip.IsLoopback() || slices.ContainsFunc(interfaces, func(own net.Addr) bool {
			network, ok := own.(*net.IPNet)
			return ok && network.IP.Equal(ip)
		})
	}), err
}

func (o Options) localServer() (string, error) {
	if o.LocalServer != "" {
		return o.LocalServer, nil
	}
	data, err := o.Host.Read(host.APIServerManifest)
	if err != nil {
		return "", fmt.Errorf("%w; --local-server gives the address without it", err)
	}
	manifest, err := source.Decode(host.APIServerManifest, data)
	if err != nil {
		return "", err
	}
	return advertisedServer(manifest)
}

// advertisedServer reads the API server's address from its static Pod. kubeadm
// puts that address in the serving certificate, and not 127.0.0.1.
func advertisedServer(manifest source.File) (string, error) {
	pod, problems := manifest.Document("a Pod")
	if err := problems.Err(); err != nil {
		return "", err
	}
	address := "127.0.0.1"
	port := "6443"
	for _, container := range pod.Get("spec").Get("containers").Entries() {
		var arguments []string
		for _, argument := range slices.Concat(container.Get("command").Entries(), container.Get("args").Entries()) {
			arguments = append(arguments, strings.SplitN(argument.Scalar(), "=", 2)...)
		}
		address = flagValue(arguments, "--advertise-address", address)
		port = flagValue(arguments, "--secure-port", port)
	}
	if ip := net.ParseIP(address); ip == nil || ip.IsUnspecified() {
		return "", final{fmt.Errorf("%s: --advertise-address is %q, which cannot be dialled; give --local-server", manifest.Name, address)}
	}
	return "https://" + net.JoinHostPort(address, port), nil
}

// flagValue returns what follows the last mention of a flag.
func flagValue(arguments []string, flag, otherwise string) string {
	for i := len(arguments) - 2; i >= 0; i-- {
		if arguments[i] == flag && arguments[i+1] != "" {
			return arguments[i+1]
		}
	}
	return otherwise
}
