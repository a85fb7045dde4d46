package cloudinit

import (
	"encoding/base64"
	"io"
	"mime"
	mimeparts "mime/multipart"
	"net/mail"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/provider"
)

// The hashes are those of "openssl passwd -6".
func TestPasswordHashMatchesOpenSSL(t *testing.T) {
	for password, want := range map[string]string{
		"correct horse":                "$6$0123456789abcdef$lDHzA5IdO41viXIs6llkDKq4Uh2VG9JXIYJ.taq2zlNFqBnKQ0/fOUW0Zoz49ZnOpe2ACY.PoF6wosL.jL3Af0",
		strings.Repeat("pässword", 10): "$6$abc$ThgCuylBQXlMkdJg.WXl.1D8QhAmL7tb155YnU1M8Ogv2oeBWwriBd8TROQbDo93AhMzod1wgT01wTsIVDr7..",
	} {
		if got, err := sha512Crypt(password, strings.Split(want, "$")[2]); got != want {
			t.Errorf("%q gives %s (%v), want %s", password, got, err, want)
		}
	}
}

func TestWithHeader(t *testing.T) {
	for text, want := range map[provider.Secret]provider.Secret{
		" \n":                         "",
		"hostname: a\n":               "#cloud-config\nhostname: a\n",
		"# a comment\nhostname: a":    "#cloud-config\n# a comment\nhostname: a",
		"\n#cloud-config\nruncmd: []": "#cloud-config\nruncmd: []",
		"#!/bin/sh\ntrue":             "#!/bin/sh\ntrue",
		"<powershell></powershell>":   "<powershell></powershell>",
	} {
		if got := WithHeader(text); got != want {
			t.Errorf("%q gives %q, want %q", text.Reveal(), got.Reveal(), want.Reveal())
		}
	}
}

func TestAccessJoinsTheTemplatesConfig(t *testing.T) {
	spec := provider.MachineSpec{
		CloudConfig:  "users:\n  - name: zoë\n",
		RemoteAccess: provider.RemoteAccess{Authentication: provider.AuthPassword, Username: "ops", Password: "hunter2"},
	}
	data, err := UserData(spec)
	if again, _ := UserData(spec); err != nil || again != data {
		t.Fatalf("a second call differs, or %v", err)
	}
	parts := splitParts(t, data.Reveal())
	if len(parts) != 2 || parts[0] != header+spec.CloudConfig.Reveal() {
		t.Fatalf("parts = %q", parts)
	}
	for text, want := range map[string]bool{
		`"name":"ops"`: true, `"hashed_passwd":"$6$`: true, "list(append)": true, "hunter2": false, `"default"`: false,
	} {
		if strings.Contains(parts[1], text) != want {
			t.Errorf("holding %s should be %v in %s", text, want, parts[1])
		}
	}
}

func TestKeyWithoutUsernameGoesToTheDefaultUser(t *testing.T) {
	access := provider.RemoteAccess{Authentication: provider.AuthPublicKey, SSHKey: "ssh-ed25519 AAAA\n"}
	data, err := UserData(provider.MachineSpec{RemoteAccess: access})
	if err != nil || !strings.HasSuffix(data.Reveal(), `,"ssh_authorized_keys":["ssh-ed25519 AAAA"]}`+"\n") {
		t.Errorf("got %q, %v", data.Reveal(), err)
	}
}

func TestRefusals(t *testing.T) {
	for want, spec := range map[string]provider.MachineSpec{
		"sshKey":        {RemoteAccess: provider.RemoteAccess{Authentication: provider.AuthPublicKey}},
		"password":      {RemoteAccess: provider.RemoteAccess{Authentication: provider.AuthPassword, Username: "ops"}},
		"not supported": {RemoteAccess: provider.RemoteAccess{Authentication: "generatedPublicPrivateKey"}},
		"Windows": {
			CloudConfig: "<powershell>", RemoteAccess: provider.RemoteAccess{Authentication: provider.AuthPassword},
		},
	} {
		if _, err := UserData(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func splitParts(t *testing.T, text string) []string {
	t.Helper()
	message, err := mail.ReadMessage(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	_, params, _ := mime.ParseMediaType(message.Header.Get("Content-Type"))
	reader := mimeparts.NewReader(message.Body, params["boundary"])
	var parts []string
	for part, err := reader.NextPart(); err == nil; part, err = reader.NextPart() {
		body, _ := io.ReadAll(base64.NewDecoder(base64.StdEncoding, part))
		parts = append(parts, string(body))
	}
	return parts
}
