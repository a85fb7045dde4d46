package reporttext

import (
	"slices"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/placement"
)

const (
	// With more zones than fewZones, each verdict shows only zonesPerVerdict of them.
	fewZones        = 12
	zonesPerVerdict = 2
)

func (p *printer) zones(s report.Section) {
	zones := s[0].Zones
	if len(zones) == 0 {
		return
	}
	p.gap()
	heading := p.Styles.Bold("zones") + " for " + console.Safe(s.Names())
	if s.Connected() {
		heading += ", which are connected"
	}
	p.paragraph("", heading)
	t := p.table("  ")
	hidden := 0
	for rest := zones; len(rest) > 0; {
		verdict := rest[0].Verdict
		count := slices.IndexFunc(rest, func(z report.Zone) bool { return z.Verdict != verdict })
		if count < 0 {
			count = len(rest)
		}
		shown := count
		if !p.AllZones && len(zones) > fewZones && count > zonesPerVerdict+1 {
			shown = zonesPerVerdict
		}
		for _, z := range rest[:shown] {
			t.Row(pad(p.verdict(verdict)), console.Safe(z.Name), console.Safe(z.Detail))
		}
		if shown < count {
			t.Row(pad(p.verdict(verdict)), p.Styles.Dim("and "+words.Count(count-shown, "more zone")))
		}
		rest = rest[count:]
		hidden += count - shown
	}
	p.out.WriteString(t.String())
	if hidden > 0 {
		p.paragraph("  ", p.Styles.Dim("--all-zones lists all "+words.Number(len(zones))+"."))
	}
}

func (p *printer) verdict(v placement.Verdict) string {
	switch v {
	case placement.Chosen:
		return p.Styles.Good(string(v))
	case placement.ByPriority, placement.BySoft, placement.ByPolicy, placement.ByName:
		return p.Styles.Dim(string(v))
	}
	return p.Styles.Caution(string(v))
}
