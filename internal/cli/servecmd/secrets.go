package servecmd

import (
	"io"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/server/auth"
	"github.com/tagplane/tagplane/internal/source"
)

// secrets are the values of secret.NAME, by project and name.
type secrets map[string]map[string]string

func (s secrets) lookUp(project, name string) (string, bool) {
	value, ok := s[project][name]
	if !ok {
		value, ok = s[auth.AllProjects][name]
	}
	return value, ok
}

// readSecrets gives places in its errors, and none of the file's text.
func readSecrets(path string, stdin io.Reader) (secrets, error) {
	file, err := source.Read(path, stdin, source.Limit{Kind: "a file of secrets", MiB: 4})
	if err != nil {
		return nil, err
	}
	misshapen := func(at diag.Pos) error {
		return diag.Errorf(at, "a file of secrets maps each project, or %q, to names and their values; quote the values", auth.AllProjects)
	}
	root, problems := file.Document("a file of secrets")
	switch {
	case len(problems) > 0:
		return nil, diag.Errorf(problems[0].Pos, "the file of secrets is empty, or is not one plain YAML document here: "+
			"indent with spaces, retype what was pasted, give each name once, and quote each value")
	case root.IsNull():
		return secrets{}, nil
	case root.Kind != source.Map:
		return nil, misshapen(root.Pos)
	}
	all := secrets{}
	for _, project := range root.Fields {
		if !project.Value.IsNull() && project.Value.Kind != source.Map {
			return nil, misshapen(project.Value.Pos)
		}
		all[project.Key] = map[string]string{}
		for _, secret := range project.Value.Fields {
			if secret.Value.IsNull() {
				return nil, diag.Errorf(secret.Value.Pos, "a secret has no value; quote one that starts with # or reads as null")
			} else if !secret.Value.IsScalar() {
				return nil, misshapen(secret.Value.Pos)
			}
			all[project.Key][secret.Key] = secret.Value.Scalar()
		}
	}
	return all, nil
}
