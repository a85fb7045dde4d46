package config

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/hardware"
	"github.com/tagplane/tagplane/internal/node/health/plugin"
	"github.com/tagplane/tagplane/internal/source"
)

// The limits keep the agent small, and a Node's annotations far below Kubernetes' 256 KiB.
const (
	maxLabels = 256
	maxChecks = 32
)

func (c *Config) readLabels(top *section, keys *catalog.Catalog) {
	for _, s := range top.entries("labels", "a label", maxLabels) {
		rule := hardware.Rule{Value: catalog.True}
		value(s, "key", &rule.Key, func(name string) (string, error) { return name, keys.CheckSiteLabel(name) })
		value(s, "value", &rule.Value, func(text string) (string, error) { return text, catalog.CheckValue(text) })
		if node := s.node.Get("value"); node != nil && node.IsNull() {
			s.errorf("value", `is empty; write "" for an empty label, or leave it out for "true"`)
		}
		if node := s.get("when"); node != nil {
			readConditions(newSection(node, "when", s.problems), &rule)
			if node.IsNull() || node.Kind == source.Map && len(node.Fields) == 0 {
				s.errorf("when", "is empty; leave it out to give the label to every node")
			}
		}
		s.require("key", "example.com/avx512")
		s.close()
		c.Labels = append(c.Labels, rule)
	}
}

func readConditions(s *section, rule *hardware.Rule) {
	list(s, "cpuFlag", &rule.CPUFlags, func(text string) (string, error) { return kernelName(strings.ToLower(text)) })
	list(s, "module", &rule.Modules, kernelName)
	list(s, "file", &rule.Files, func(text string) (string, error) {
		if text == "" {
			return "", errors.New("the file needs a name")
		}
		return searchPath(path.Join("/", text))
	})
	for _, device := range s.entries("pci", "pci", maxLabels) {
		var pattern hardware.PCIPattern
		value(device, "vendor", &pattern.Vendor, hexDigits("4", 4))
		value(device, "device", &pattern.Device, hexDigits("4", 4))
		value(device, "class", &pattern.Class, hexDigits("2, 4 or 6", 2, 4, 6))
		if device.node != nil && len(device.node.Fields) == 0 {
			s.problems.Errorf(device.node.Pos, "pci needs a vendor, a device or a class")
		}
		device.refuseEmpty()
		device.close()
		rule.PCI = append(rule.PCI, pattern)
	}
	s.refuseEmpty()
	s.close()
}

func kernelName(text string) (string, error) {
	isOdd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
	if text == "" || strings.ContainsFunc(text, isOdd) {
		return "", fmt.Errorf("%q is not one name, such as avx512f or megaraid_sas; several go in a list", text)
	}
	return text, nil
}

func hexDigits(howMany string, lengths ...int) func(string) (string, error) {
	return func(text string) (string, error) {
		digits := strings.TrimPrefix(strings.ToLower(text), "0x")
		if !slices.Contains(lengths, len(digits)) || strings.Trim(digits, "0123456789abcdef") != "" {
			return "", fmt.Errorf("%q is not %s hexadecimal digits, as lspci -nn shows them", text, howMany)
		}
		return digits, nil
	}
}

func (c *Config) readChecks(top *section, keys *catalog.Catalog) {
	for _, s := range top.entries("checks", "a check", maxChecks) {
		check := plugin.Settings{Timeout: min(plugin.DefaultTimeout, c.Timeout)}
		value(s, "name", &check.Name, func(text string) (catalog.Domain, error) { return c.checkName(keys, catalog.Domain(text)) })
		value(s, "condition", &check.Condition, c.checkCondition)
		check.Command = readCommand(s)
		if s.duration("timeout", &check.Timeout, 10*time.Millisecond); check.Timeout > c.Timeout {
			s.errorf("timeout", "must not be above the timeout of all checks, which is %s; raise that too", c.Timeout)
		}
		s.require("name", "ntp")
		s.require("condition", "NTPProblem")
		s.require("command", "[/opt/checks/ntp]")
		s.close()
		c.Checks = append(c.Checks, check)
	}
}

func (c *Config) checkName(keys *catalog.Catalog, name catalog.Domain) (catalog.Domain, error) {
	if slices.ContainsFunc(c.Checks, func(other plugin.Settings) bool { return other.Name == name }) {
		return "", fmt.Errorf("another check is named %s", name)
	}
	return name, keys.CheckSiteDomain(name)
}

func (c *Config) checkCondition(condition string) (string, error) {
	for _, domain := range catalog.Domains() {
		if strings.EqualFold(condition, domain.Condition()) {
			return "", fmt.Errorf("%s is the condition of the agent's own check of %s", domain.Condition(), domain)
		}
	}
	if slices.ContainsFunc(c.Checks, func(other plugin.Settings) bool { return other.Condition == condition }) {
		return "", fmt.Errorf("another check has the condition %s", condition)
	}
	return condition, kube.CheckOwnCondition(condition)
}

// readCommand keeps the arguments as they are written, repeats and spaces too.
func readCommand(s *section) (command []string) {
	node := s.get("command")
	for _, word := range node.Entries() {
		if !word.IsScalar() {
			s.problems.Errorf(word.Pos, "an entry of command must be text, not %s", word.Kind)
			return nil
		}
		command = append(command, word.Text)
	}
	switch {
	case node.IsNull():
	case len(command) == 0 || command[0] == "":
		s.errorf("command", "needs a program")
	case node.IsScalar() && strings.ContainsFunc(node.Text, unicode.IsSpace):
		s.errorf("command", "must be a list of the program and its arguments; no shell reads it")
	case strings.Contains(command[0], "/") && !path.IsAbs(command[0]):
		s.errorf("command", "must begin with a program's name, or its path on the host from /")
	}
	return command
}
