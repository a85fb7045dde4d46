// Package cloudinit turns a template's cloudConfig and remoteAccess into the
// user data that a guest reads at its first boot.
package cloudinit

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-crypt/crypt/algorithm/shacrypt"

	"github.com/tagplane/tagplane/internal/provider"
)

const header = "#cloud-config\n"

// Check refuses a remoteAccess block that user data cannot carry out. It
// accepts empty texts, which may not be known yet.
func Check(spec provider.MachineSpec) error {
	switch spec.RemoteAccess.Authentication {
	case "", provider.AuthKeyPairName:
		return nil
	case provider.AuthPublicKey, provider.AuthPassword:
		if startsWithAny(spec.CloudConfig.Reveal(), windowsMarks) {
			return errors.New("remoteAccess needs cloud-init, but cloudConfig is a Windows script; " +
				"create the user in that script")
		}
		return nil
	}
	return fmt.Errorf("remoteAccess.authentication %q is not supported", spec.RemoteAccess.Authentication)
}

// UserData returns the machine's user data, or nothing if it needs none. The
// same spec always gives the same text, as idempotent requests require.
func UserData(spec provider.MachineSpec) (provider.Secret, error) {
	if err := Check(spec); err != nil {
		return "", err
	}
	config := WithHeader(spec.CloudConfig).Reveal()
	access, err := accessConfig(spec)
	switch {
	case err != nil:
		return "", err
	case access == "" || config == "":
		return provider.Secret(config + access), nil
	}
	return provider.Secret(multipart(config, access)), nil
}

var (
	windowsMarks = []string{"<powershell>", "<script>", "#ps1", "rem cmd"}
	mimeMarks    = []string{"content-type:", "mime-version:"}
	otherMarks   = []string{"#cloud-", "#!", "#include", "#part-handler", "## template:"}
)

// WithHeader marks text as cloud-config unless it says what it is. Templates
// often leave the mark out, and cloud-init ignores user data without one.
func WithHeader(text provider.Secret) provider.Secret {
	trimmed := strings.TrimSpace(text.Reveal())
	switch {
	case trimmed == "":
		return ""
	case startsWithAny(trimmed, slices.Concat(windowsMarks, mimeMarks, otherMarks)):
		return provider.Secret(strings.TrimLeft(text.Reveal(), "\r\n"))
	}
	return header + text
}

func startsWithAny(text string, marks []string) bool {
	text = strings.ToLower(strings.TrimSpace(text))
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.HasPrefix(text, mark) })
}

type accessDocument struct {
	MergeHow string `json:"merge_how"`
	// Users holds the word "default" or a user.
	Users        []json.RawMessage `json:"users,omitempty"`
	Keys         []string          `json:"ssh_authorized_keys,omitempty"`
	PasswordAuth bool              `json:"ssh_pwauth,omitempty"`
}

type user struct {
	Name         string   `json:"name"`
	Shell        string   `json:"shell"`
	Sudo         string   `json:"sudo"`
	Keys         []string `json:"ssh_authorized_keys,omitempty"`
	PasswordHash string   `json:"hashed_passwd,omitempty"`
	LockPassword bool     `json:"lock_passwd"`
}

// accessConfig is written as JSON, which is YAML in which no name or key can
// be mistaken for structure.
func accessConfig(spec provider.MachineSpec) (string, error) {
	access := spec.RemoteAccess
	// Without merge_how, these lists would replace those of the template's cloudConfig.
	doc := accessDocument{MergeHow: "list(append)+dict(no_replace,recurse_list)+str()"}
	login := user{Name: access.Username, Shell: "/bin/bash", Sudo: "ALL=(ALL) NOPASSWD:ALL"}
	switch access.Authentication {
	case provider.AuthPublicKey:
		if access.SSHKey == "" {
			return "", errors.New("remoteAccess needs an sshKey")
		}
		login.Keys = []string{strings.TrimSpace(access.SSHKey)}
		login.LockPassword = true
	case provider.AuthPassword:
		if access.Username == "" || access.Password == "" {
			return "", errors.New("remoteAccess needs a username and a password")
		}
		// Anyone who may look at the machine can read its user data.
		hash, err := sha512Crypt(access.Password.Reveal(), salt(spec.ID))
		if err != nil {
			return "", err
		}
		login.PasswordHash = hash
		doc.PasswordAuth = true
	default:
		return "", nil
	}
	if login.Name == "" {
		doc.Keys = login.Keys
	} else {
		if !listsUsers(spec.CloudConfig.Reveal()) {
			doc.Users = append(doc.Users, json.RawMessage(`"default"`))
		}
		entry, _ := json.Marshal(login) // Strings and flags always encode.
		doc.Users = append(doc.Users, entry)
	}
	text, err := json.Marshal(doc)
	return header + string(text) + "\n", err
}

// listsUsers reports whether config decides for itself if the image's default user is made.
func listsUsers(config string) bool { return strings.Contains("\n"+config, "\nusers:") }

// sha512Crypt hashes a password in the $6$ scheme of crypt(3), the strongest
// that every Linux distribution reads.
func sha512Crypt(password, salt string) (string, error) {
	hasher, err := shacrypt.New(shacrypt.WithSHA512(), shacrypt.WithIterations(shacrypt.IterationsDefaultOmitted))
	if err != nil {
		return "", err
	}
	digest, err := hasher.HashWithSalt(password, []byte(salt))
	if err != nil {
		return "", err
	}
	return digest.Encode(), nil
}

func salt(id string) string {
	sum := sha256.Sum256([]byte(id))
	return fmt.Sprintf("%x", sum[:8])
}

// multipart joins documents in a MIME message, which leaves each one as it was written.
func multipart(documents ...string) string {
	boundary := "tagplane-" + salt(strings.Join(documents, ""))
	var b strings.Builder
	fmt.Fprintf(&b, "Content-Type: multipart/mixed; boundary=%q\nMIME-Version: 1.0\n", boundary)
	for _, document := range documents {
		fmt.Fprintf(&b, "\n--%s\n", boundary)
		if startsWithAny(document, mimeMarks) {
			b.WriteString(document)
			continue
		}
		// For text/plain, cloud-init takes the kind from the document's first line.
		b.WriteString("Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: base64\n\n")
		for line := range slices.Chunk([]byte(document), 57) {
			b.WriteString(base64.StdEncoding.EncodeToString(line) + "\n")
		}
	}
	fmt.Fprintf(&b, "\n--%s--\n", boundary)
	return b.String()
}
