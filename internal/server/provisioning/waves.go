package provisioning

import (
	"maps"
	"slices"

	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/placement"
)

// WavesOf numbers a template's resources so that each comes after those that it
// depends on. Machines may read each other's names and static addresses, which
// need no order, so a cycle is cut and not refused; but never between a machine
// and its volumes.
func WavesOf(instances []template.Instance) map[string]int {
	g := graph{needs: map[string][]string{}, volumes: map[string]bool{}}
	var names []string
	for i := range instances {
		in := &instances[i]
		if _, seen := g.needs[in.ID.Name]; !seen {
			names = append(names, in.ID.Name)
			g.needs[in.ID.Name] = slices.Clone(in.DependsOn)
			g.volumes[in.ID.Name] = in.Type.Kind() == placement.Volume
		}
	}
	for {
		g.waves = map[string]int{}
		g.path = nil
		if !slices.ContainsFunc(names, func(name string) bool { return !g.number(name) }) {
			return g.waves
		}
	}
}

type graph struct {
	needs   map[string][]string
	volumes map[string]bool
	waves   map[string]int
	path    []string
}

// number gives name and all that it needs their waves. On finding a cycle it
// cuts it, and reports false.
func (g *graph) number(name string) bool {
	if _, done := g.waves[name]; done {
		return true
	}
	g.path = append(g.path, name)
	wave := 0
	for _, needed := range g.needs[name] {
		switch at := slices.Index(g.path, needed); {
		case at >= 0 && (!g.volumes[needed] || g.volumes[name]):
			continue // the cycle ends here, with nothing to undo
		case at >= 0:
			g.cutAfterVolume(g.path[at:])
			return false
		case !g.number(needed):
			return false
		}
		wave = max(wave, g.waves[needed]+1)
	}
	g.waves[name] = wave
	g.path = g.path[:len(g.path)-1]
	return true
}

// cutAfterVolume cuts a path that starts at a volume where it first leaves volumes.
func (g *graph) cutAfterVolume(path []string) {
	to := slices.IndexFunc(path, func(name string) bool { return !g.volumes[name] })
	from := path[to-1]
	g.needs[from] = slices.DeleteFunc(g.needs[from], func(name string) bool { return name == path[to] })
}

// InWaves groups resources so that each group depends only on earlier ones.
func InWaves(resources []*deployment.Resource) [][]*deployment.Resource {
	byWave := map[int][]*deployment.Resource{}
	for _, r := range resources {
		byWave[r.Wave] = append(byWave[r.Wave], r)
	}
	var waves [][]*deployment.Resource
	for _, wave := range slices.Sorted(maps.Keys(byWave)) {
		waves = append(waves, byWave[wave])
	}
	return waves
}
