package certs

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/health/healthtest"
	"github.com/tagplane/tagplane/internal/node/host/hosttest"
)

var now = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

func TestCheck(t *testing.T) {
	const (
		pki, kubelet, conf = "/etc/kubernetes/pki/", "/var/lib/kubelet/pki/", "/etc/kubernetes/kubelet.conf"
		key                = "-----BEGIN EC PRIVATE KEY-----\nU0VDUkVU\n-----END EC PRIVATE KEY-----\n"
	)
	lasting := func(left time.Duration) string {
		return hosttest.Certificate(t, "c", now.AddDate(-1, 0, 0), now.Add(left))
	}
	good, expired := lasting(30*day), lasting(-day)
	kubeconfig := func(user string) string {
		return "current-context: c\ncontexts: [{name: c, context: {cluster: c, user: u}}]\nclusters: [{name: c, cluster: {server: x}}]\n" +
			"users: [{name: unused, user: {client-certificate: /gone}}, {name: u, user: {" + user + "}}]\n"
	}
	aged := func(days, lifetime time.Duration) string {
		return hosttest.Certificate(t, "system:node:n", now.Add(-days*day), now.Add((lifetime-days)*day)) + key
	}
	const client = kubelet + "kubelet-client-current.pem"
	type files = hosttest.Files
	for name, c := range map[string]struct {
		files  files
		want   health.Status
		reason string
	}{
		"30 days":           {files{pki + "ca.crt": good, pki + "ca.key": key, pki + "key.pem": key}, health.OK, ""},
		"just under 30":     {files{pki + "a.crt": lasting(30*day - time.Second)}, health.Warning, "expires in 29 days"},
		"7 days":            {files{pki + "a.crt": lasting(7 * day)}, health.Warning, ""},
		"just under 7":      {files{pki + "etcd/peer.crt": lasting(7*day - time.Second)}, health.Failing, "etcd/peer.crt"},
		"later in a chain":  {files{pki + "a.crt": good + expired}, health.Failing, "expired on 2026-02-28"},
		"not valid yet":     {files{pki + "a.crt": hosttest.Certificate(t, "c", now.Add(time.Hour), now.Add(99*day))}, health.Failing, "clock"},
		"saved on Windows":  {files{pki + "a.crt": "\uFEFF" + strings.ReplaceAll(good, "\n", "\r\n")}, health.OK, ""},
		"a loop of folders": {files{pki + "a.crt": good, pki + "loop": "-> ."}, health.OK, ""},
		"rotated": {files{
			kubelet + "kubelet-client-2025-01-01-00-00-00.pem": expired + key, kubelet + "kubelet.crt": expired,
			kubelet + "kubelet-client-2026-01-01-00-00-00.pem": aged(59, 365), kubelet + "kubelet-server-current.pem": aged(1, 365),
			kubelet + "kubelet-client-current.pem": "-> " + kubelet + "kubelet-client-2026-01-01-00-00-00.pem",
		}, health.OK, ""},
		"a kubelet's first day":        {files{client: aged(0, 30)}, health.OK, ""},
		"a kubelet's is not due yet":   {files{client: aged(26, 30), kubelet + "kubelet-server-current.pem": aged(25, 30)}, health.OK, ""},
		"a kubelet's is overdue":       {files{client: aged(28, 30)}, health.Failing, "should have rotated"},
		"a kubelet's year is overdue":  {files{client: aged(330, 365)}, health.Warning, "should have rotated"},
		"a kubelet's signer":           {files{client: aged(1, 30) + lasting(day)}, health.Failing, "expires in 24 hours"},
		"a kubelet's, by another name": {files{conf: kubeconfig("client-certificate: /c"), "/c": "-> " + client, client: aged(26, 30)}, health.OK, ""},
		"nothing rotates it":           {files{kubelet + "kubelet.crt": aged(26, 30)}, health.Failing, "expires in 4 days"},
		"embedded":                     {files{conf: kubeconfig("client-certificate-data: " + base64.StdEncoding.EncodeToString([]byte(expired)))}, health.Failing, "(user u)"},
		"named":                        {files{conf: kubeconfig("client-certificate: my/c.crt"), "/etc/kubernetes/my/c.crt": expired}, health.Failing, "my/c.crt"},
		"named but missing":            {files{pki + "a.crt": good, conf: kubeconfig("client-certificate: /c.crt")}, health.Unknown, "/c.crt: no such file"},
		"a dead link":                  {files{pki + "a.crt": good, kubelet + "kubelet-client-current.pem": "-> gone"}, health.Unknown, "no such file"},
		"cut off":                      {files{pki + "a.crt": good + expired[:100]}, health.Unknown, "cut off"},
		"empty":                        {files{pki + "a.crt": good, pki + "b.crt": ""}, health.Unknown, "holds no certificate"},
		"a bad kubeconfig":             {files{pki + "a.crt": good, conf: "users: {token: U0VDUkVU"}, health.Unknown, "kubeconfig"},
		"an empty kubeconfig":          {files{pki + "a.crt": good, conf: ""}, health.Unknown, "kubeconfig"},
		"under another name":           {files{pki + "a.crt": good, pki + "mine.conf": kubeconfig("client-certificate: /c.crt")}, health.Unknown, "/c.crt"},
		"other programs' files": {files{
			pki + "a.crt": good, "/etc/kubernetes/cloud.conf": "[Global]\nuser = me\n", "/etc/kubernetes/kubeadm.conf": "kind: ClusterConfiguration\n",
		}, health.OK, ""},
		"something else, by name": {files{pki + "a.crt": good, "/var/lib/kubelet/kubeconfig": "apiVersion: v1\n"}, health.Unknown, "kubeconfig"},
		"none":                    {files{}, health.Unknown, "no certificate was found"},
	} {
		t.Run(name, func(t *testing.T) {
			doc := New(hosttest.New(t, c.files).Host, Defaults()).Check(t.Context(), now)
			if healthtest.Want(t, doc.Verdict, c.want, c.reason); strings.Contains(fmt.Sprint(doc), "U0VDUkVU") {
				t.Errorf("a secret is in %+v", doc)
			}
		})
	}
}

func FuzzParsePEM(f *testing.F) {
	f.Add(hosttest.Certificate(f, "c", now, now))
	f.Add("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n")
	f.Fuzz(func(t *testing.T, text string) {
		if certificates, err := parsePEM([]byte(text)); err == nil && len(certificates) != strings.Count(text, "-----BEGIN CERTIFICATE-----") {
			t.Error("a certificate was passed over without an error")
		}
	})
}
