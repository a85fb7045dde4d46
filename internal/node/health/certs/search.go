package certs

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/tagplane/tagplane/internal/node/host"
)

var errNoCertificate = errors.New("holds no certificate")

// finding is a certificate, or why one could not be read.
type finding struct {
	path        string
	certificate *x509.Certificate
	err         error
}

// search collects the certificates of a host. No error quotes a file, because
// these files hold keys too.
type search struct {
	host    *host.Host
	ignore  host.Patterns
	visited map[string]bool
	found   []finding
	// rotating holds the DER of the certificates that a kubelet replaces by itself.
	rotating map[string]bool
}

func (s *search) fail(name string, err error) {
	s.found = append(s.found, finding{path: name, err: err})
}

func (s *search) pattern(pattern string) {
	names, err := s.host.Glob(pattern)
	if err != nil && !host.Absent(err) {
		s.fail(path.Dir(pattern), err)
	}
	for _, name := range names {
		// A link that leads nowhere is a fault; a path that is not there is not.
		if _, _, err := s.host.Lstat(name); !host.Absent(err) {
			s.visit(name, name == pattern)
		}
	}
}

// visit passes over a file of another kind, unless it was named.
func (s *search) visit(name string, named bool) {
	located, _ := s.host.Locate(name) // Stat reports the error
	if s.ignore.Cover(name) || located != "" && s.visited[located] {
		return
	}
	s.visited[located] = true
	switch info, err := s.host.Stat(name); {
	case err != nil:
		s.fail(name, err)
	case info.IsDir():
		s.folder(name)
	default:
		s.file(name, named)
	}
}

// kubeletStore matches the files in which a kubelet keeps what it rotates. It
// leaves the dated ones behind, and a link named -current points to the one in use.
var kubeletStore = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^kubelet-(client|server)-(current|\d{4}(-\d\d){5})\.pem$`)
})

func (s *search) folder(folder string) {
	names, err := s.host.List(folder)
	if err != nil {
		s.fail(folder, err)
	}
	// With a signed serving certificate, the kubelet's self-signed one is never renewed.
	signed := slices.Contains(names, "kubelet-server-current.pem")
	for _, base := range names {
		name := path.Join(folder, base)
		if kubeletStore().MatchString(base) && !strings.HasSuffix(base, "-current.pem") || signed && base == "kubelet.crt" {
			continue
		}
		info, err := s.host.Stat(name)
		if err == nil && info.IsDir() || slices.Contains([]string{".crt", ".cert", ".pem", ".conf", ".kubeconfig"}, path.Ext(base)) {
			s.visit(name, false)
		}
	}
}

var kubeconfigKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(clusters|contexts|users)"?:`) })

// isKubeconfig tells one, however damaged, from the cloud.conf or resolv.conf beside it.
func isKubeconfig(name string, data []byte) bool {
	kubeadms := []string{"admin.conf", "super-admin.conf", "kubelet.conf", "controller-manager.conf", "scheduler.conf"}
	return slices.Contains(kubeadms, path.Base(name)) || path.Ext(name) == ".kubeconfig" || kubeconfigKey().Match(data)
}

func (s *search) file(name string, named bool) {
	data, err := s.host.Read(name)
	switch extension := path.Ext(name); {
	case err != nil:
		s.fail(name, err)
	case bytes.Contains(data, []byte("-----BEGIN ")) || extension == ".crt" || extension == ".cert" || extension == ".pem":
		s.pem(name, data)
	case named || isKubeconfig(name, data):
		s.kubeconfig(name, data)
	}
}

func (s *search) pem(name string, data []byte) {
	certificates, err := parsePEM(data)
	if located, _ := s.host.Locate(name); len(certificates) > 0 &&
		(kubeletStore().MatchString(path.Base(name)) || kubeletStore().MatchString(path.Base(located))) {
		s.rotating[string(certificates[0].Raw)] = true // any others are its signers
	}
	for _, certificate := range certificates {
		s.found = append(s.found, finding{path: name, certificate: certificate})
	}
	if err != nil {
		s.fail(name, err)
	}
}

// parsePEM returns the certificates that it could read, beside any error. A
// file of keys alone has neither.
func parsePEM(data []byte) (certificates []*x509.Certificate, err error) {
	begun := bytes.Count(data, []byte("-----BEGIN CERTIFICATE-----"))
	blocks := 0
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if blocks++; block.Type == "CERTIFICATE" {
			if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
				certificates = append(certificates, certificate)
			}
		}
	}
	switch {
	case len(certificates) < begun:
		return certificates, errors.New("a certificate is cut off or damaged")
	case blocks == 0:
		return nil, errNoCertificate
	}
	return certificates, nil
}

// kubeconfig takes the certificates of the current context, or all if there is none.
func (s *search) kubeconfig(name string, data []byte) {
	config, err := clientcmd.Load(data)
	if err != nil || len(config.Clusters) == 0 || len(config.AuthInfos) == 0 {
		s.fail(name, errors.New("is neither PEM nor a whole kubeconfig"))
		return
	}
	current := config.Contexts[config.CurrentContext]
	for _, user := range slices.Sorted(maps.Keys(config.AuthInfos)) {
		if auth := config.AuthInfos[user]; current == nil || current.AuthInfo == user {
			s.reference(name, "user "+user, auth.ClientCertificateData, auth.ClientCertificate)
		}
	}
	for _, clusterName := range slices.Sorted(maps.Keys(config.Clusters)) {
		if cluster := config.Clusters[clusterName]; current == nil || current.Cluster == clusterName {
			s.reference(name, "cluster "+clusterName, cluster.CertificateAuthorityData, cluster.CertificateAuthority)
		}
	}
}

// reference follows a kubeconfig's entry, which embeds a certificate or names its file.
func (s *search) reference(kubeconfig, entry string, data []byte, file string) {
	switch {
	case len(data) > 0:
		s.pem(fmt.Sprintf("%s (%s)", kubeconfig, entry), data)
	case path.IsAbs(file):
		s.visit(file, true)
	case file != "":
		s.visit(path.Join(path.Dir(kubeconfig), file), true)
	}
}
