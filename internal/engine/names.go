package engine

import (
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/internal/engine/tagging"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/placement"
)

const (
	// maxStem leaves room in a host name of 63 for an index and an id.
	maxStem  = 48
	idInName = 6
)

// WrittenName is the name that a template gives a machine or a volume. It may be empty.
type WrittenName struct {
	Text string
	// Unknown is set if it needs an input, or what only provisioning tells.
	Unknown bool
}

// IsNamed reports whether a type's resources get a name and an id in their cloud.
func IsNamed(t placement.Type) bool {
	return t.Kind() == placement.Machine || t.Kind() == placement.Volume
}

// nameOf reads an instance's name. One that is secret, or not text, is an error.
func nameOf(in *template.Instance) (WrittenName, error) {
	if !IsNamed(in.Type) {
		return WrittenName{}, nil
	}
	text, known, err := in.PlainText("name")
	return WrittenName{strings.TrimSpace(text), !known}, err
}

// Naming is a machine or a volume that is to be named.
type Naming struct {
	Instance *template.Instance
	Written  WrittenName
	ID       string
}

// Names returns the names in the cloud, with "" for each that is not known yet.
func Names(deployment string, resources []Naming) []string {
	type key struct {
		name string
		kind placement.Kind
	}
	names := make([]string, len(resources))
	sharing := map[key][]int{}
	for i, r := range resources {
		switch {
		case r.Written.Unknown:
		case r.Written.Text == "":
			names[i] = generatedName(deployment, r)
		default:
			k := key{r.Written.Text, r.Instance.Type.Kind()}
			sharing[k] = append(sharing[k], i)
		}
	}
	// Aria adds a suffix to every name, so templates often write one for several machines.
	for k, bearers := range sharing {
		for n, i := range bearers {
			if names[i] = k.name; len(bearers) > 1 {
				names[i] += "-" + strconv.Itoa(n)
			}
		}
	}
	return names
}

// generatedName is a valid host name, and ends in part of the id because two
// projects may have deployments of one name.
func generatedName(deployment string, r Naming) string {
	instance := r.Instance.ID
	words := strings.FieldsFunc(strings.ToLower(deployment+" "+instance.Name), func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < '0' || c > '9')
	})
	stem := strings.Join(words, "-")
	stem = strings.TrimRight(stem[:min(len(stem), maxStem)], "-")
	if instance.Counted {
		stem += "-" + strconv.Itoa(instance.Index)
	}
	return strings.TrimLeft(stem+"-"+r.ID[max(len(r.ID)-idInName, 0):], "-")
}

// name gives an id to all that is created, and a name to the machines and volumes.
func (d *Decision) name(idOf func(placement.ID) string) {
	var namings []Naming
	var named []*Resource
	for i := range d.Resources {
		in := &d.Request.Evaluation.Instances[i]
		r := &d.Resources[i]
		if !Creates(in, &d.Result.Resources[i]) {
			continue
		}
		if r.ID = tagging.SimulatedID; idOf != nil {
			r.ID = idOf(in.ID)
		}
		if IsNamed(in.Type) {
			namings = append(namings, Naming{in, d.Request.names[i], r.ID})
			named = append(named, r)
		}
	}
	for i, name := range Names(d.Request.DeploymentName(), namings) {
		named[i].Name = name
	}
}
