package choices

import "github.com/tagplane/tagplane/internal/base/words"

// Simulation returns the command that tries these inputs, less its -i.
func (in Inputs) Simulation(file, project string) string {
	command := "tagplane simulate " + words.Shell(file) + " --project " + words.Shell(project)
	for _, setting := range in.Settings() {
		command += " --input " + words.Shell(setting)
	}
	return command
}
