package secret

import (
	"strings"
	"testing"
)

func TestNames(t *testing.T) {
	for name := range strings.FieldsSeq(`
		password Password password_ password2 adminPassword DBPassword ADMINPASSWORD passwordConfirm passwordconfirm password_db
		passWord passwordForUser passwordHash passwd chpasswd passphrase pwd rootPwd pass db_pass dbpass admin-pw
		apiToken apitoken token tokenValue GITHUB_TOKEN clientSecret secret secretKey aws_secret_access_key
		api_key apiKey APIKey mapsapikey x-api-key privateKey sshPrivateKey private_key_pem licenseKey
		credentials db.credential connectionString secretNameToken`) {
		if !IsName(name) {
			t.Errorf("%s is a secret", name)
		}
	}
	for name := range strings.FieldsSeq(`
		tokenization tokenizer maxTokens tokenTTL tokenUrl secretName secretname secret_arn secretRef secretKeyRef secretary
		passwordLength passwordPolicy passwordless passwordEnv PasswordAuthentication bypass compass passThrough passenger
		key keys sshKey publicKey keyPair kms_key_id accessKeyId privateKeyPath monkey credit connection name`) {
		if IsName(name) {
			t.Errorf("%s is no secret", name)
		}
	}
}

func TestValues(t *testing.T) {
	for text, want := range map[string]bool{
		"((secret:v1:AAAA))": true, "-----BEGIN RSA PRIVATE KEY-----": true, "postgres://app:hunter2@db/app": true,
		"https://example.com:8443/a@b": false, "-----BEGIN PUBLIC KEY-----": false,
	} {
		if IsValue(text) != want {
			t.Errorf("IsValue(%q) is not %v", text, want)
		}
	}
}

func TestOrdinaryNamesCostNoAllocation(t *testing.T) {
	if n := testing.AllocsPerRun(10, func() { IsName("totalMemoryMB"); IsName("constraints") }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}
