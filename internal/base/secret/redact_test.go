package secret

import (
	"slices"
	"strings"
	"testing"
)

// In these samples each secret is written «so».
const yamlSample = `
inputs:
  adJoinPw:
    type: string
    title: 'Password: of the joiner'
    default: «hunter 2» # for now
  pin:
    default: '«it''s»'
    encrypted: true
  code: {type: string, format: password, default: «x1»}
  token: {type: string, enum: [«a», "«b»"]}
  size: {type: string, default: small}
resources:
  vm:
    properties:
      tokenization: enabled
      password: ${input.adJoinPw}
      rootPassword: "«a # b»"
      remoteAccess: {authentication: usernamePassword, username: root, password: «p4ss»}
      apiKey:
        «next-line»
      db: 'Server=db;User Id=sa;Password=«s3cret»;Encrypt=true'
      blob: https://a.blob.core.windows.net/c/f?sv=2020&sig=«ab%2Bc»&se=1
      mq: amqp://app:«p@ss»@mq/vhost
      dsn: app:«pw»@tcp(db:3306)/shop
      sql: INSERT INTO users VALUES (1, SHA1('«pw»'))
      vault: «((secret:v1:AAA=))»
      constraints: [{tag: 'secret:high'}]
      env:
        - name: DB_PASSWORD
          value: «pw»
        - name: MODE
          value: fast
      privateKey: |
        -----BEGIN RSA PRIVATE KEY-----
        «MIIabc»
        «def==»
        -----END RSA PRIVATE KEY-----
      cloudConfig: |
        #cloud-config
        chpasswd:
          list: |
            root:«t0p»
            app:${input.pin}
          expire: false
        users:
          - name: app
            sudo: ALL=(ALL) NOPASSWD:ALL
            lock_passwd: false
            passwd: «$6$salt$hash»
        runcmd:
          - join --user a --password «x9» --domain d
          - join --password=«x8» --token ${input.token}
          - docker login --password-stdin registry
          - export API_TOKEN=«abc» OTHER=1
          - export DB_PASSWORD="$FROM_ENV"
          - echo "mysql-server mysql-server/root_password password «db»" | sudo debconf-set-selections
          - $creds = New-Object PSCredential
          - echo 'root:«r00t»' | chpasswd
          - curl -u admin:«adm1n» -H "Authorization: Bearer «eyJhbGci.payload1»" https://example.com
          - mysql -uroot -p«sql» -e "CREATE USER a IDENTIFIED BY '«id»'"
          - 'curl -d ''{"password": "«js»"}'' host'
`

const scriptSample = `
password = "«hunter2»"
token = inputs["token"]
secret = context.getSecret(inputs["secret"])
connect(user=user, password=password)
if password == "": pass
body = {"refreshToken": '«abc»', "name": "web"}
url = "https://host/login?password=" + password + "&x=1"
dsn = "Server=db;Pwd=«pw»;"
headers = {"Authorization": "Bearer " + token}
$pass = ConvertTo-SecureString "«p»" -AsPlainText -Force
Connect-VIServer -Password $pass -User admin
const options = { apiKey: '«k»' }
`

func TestRedact(t *testing.T) {
	marked := pattern(`«[^»]*»`)()
	for sample, redact := range map[string]func(string) (string, []int){yamlSample: RedactYAML, scriptSample: RedactScript} {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			sample := strings.ReplaceAll(sample, "\n", lineEnd)
			got, lines := redact(strings.NewReplacer("«", "", "»", "").Replace(sample))
			gotLines := strings.Split(got, "\n")
			for i, want := range strings.Split(marked.ReplaceAllString(sample, Redacted), "\n") {
				continuesKey := i > 0 && strings.TrimSpace(gotLines[i-1]) == Redacted && strings.TrimSpace(want) == Redacted
				if gotLines[i] != want || !continuesKey && slices.Contains(lines, i+1) != strings.Contains(want, Redacted) {
					t.Errorf("line %d is %q, named %v; want %q", i+1, gotLines[i], slices.Contains(lines, i+1), want)
				}
			}
			if again, lines := redact(got); again != got || lines != nil {
				t.Errorf("a second pass changes the lines %v", lines)
			}
		}
	}
}

func FuzzRedact(f *testing.F) {
	f.Add(yamlSample)
	f.Add(scriptSample)
	f.Fuzz(func(t *testing.T, text string) {
		for _, redact := range []func(string) (string, []int){RedactYAML, RedactScript} {
			if got, _ := redact(text); strings.Count(got, "\n") != strings.Count(text, "\n") {
				t.Errorf("the lines have moved: %q", got)
			}
		}
	})
}
