package deploy

import (
	"errors"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/template"
)

const (
	maxDeploymentName = 80
	// maxStem leaves room in a host name of 63 for an index and an id.
	maxStem  = 48
	idInName = 6
)

func checkDeploymentName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return apitypes.Invalid.Errorf("a deployment needs a name")
	case utf8.RuneCountInString(name) > maxDeploymentName:
		return apitypes.Invalid.Errorf("a deployment's name has at most %d characters", maxDeploymentName)
	case !utf8.ValidString(name) || name != strings.TrimSpace(name) || strings.Trim(name, ".") == "" ||
		strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) || r == '/' }):
		return apitypes.Invalid.Errorf("%q cannot name a deployment: use printable characters other than /, "+
			"not only dots, and no space at either end", name)
	}
	return nil
}

// nameAll gives the resources that have none their names in the cloud. Those
// whose names are not known yet stay unnamed, and the error is errUnknown.
func nameAll(evaluation *template.Evaluation, deployment string, resources []*resource) (unknown error) {
	type written struct {
		name    string
		machine bool
	}
	bearers := map[written][]*resource{}
	for _, r := range resources {
		if r.Handle.Name != "" {
			continue
		}
		values, err := plain(instanceOf(evaluation, r.Instance.id()), "name")
		switch name := strings.TrimSpace(values["name"]); {
		case errors.Is(err, errUnknown):
			unknown = err
		case err != nil:
			return err
		case name == "":
			r.Handle.Name = madeUpName(deployment, r)
		default:
			key := written{name, r.isMachine()}
			bearers[key] = append(bearers[key], r)
		}
	}
	// Aria adds a suffix to every name, so templates often write one for several machines.
	for key, sharing := range bearers {
		for i, r := range sharing {
			if r.Handle.Name = key.name; len(sharing) > 1 {
				r.Handle.Name += "-" + strconv.Itoa(i)
			}
		}
	}
	return unknown
}

// madeUpName is a valid host name, and ends in part of the id because two
// projects may have deployments of one name.
func madeUpName(deployment string, r *resource) string {
	words := strings.FieldsFunc(strings.ToLower(deployment+" "+r.Instance.Name), func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < '0' || c > '9')
	})
	stem := strings.Join(words, "-")
	stem = strings.TrimRight(stem[:min(len(stem), maxStem)], "-")
	if r.Instance.Counted {
		stem += "-" + strconv.Itoa(r.Instance.Index)
	}
	return strings.TrimLeft(stem+"-"+r.Handle.ID[max(len(r.Handle.ID)-idInName, 0):], "-")
}
