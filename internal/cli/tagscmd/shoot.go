package tagscmd

import (
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/tagsync/gardener"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

type shootReport struct {
	TechnicalID   string            `json:"technicalID"`
	ResourceGroup string            `json:"resourceGroup"`
	Pools         []poolReport      `json:"pools"`
	PublicIPTags  tag.Set           `json:"publicIPTags"`
	Bastion       *gardener.Bastion `json:"bastion,omitempty"`
	Warnings      []string          `json:"warnings"`
}

type poolReport struct {
	Name     string  `json:"name"`
	VMTags   tag.Set `json:"vmTags"`
	VMSSTags tag.Set `json:"vmssTags"`

	entries []dialect.Entry
}

func (r *renderCommand) renderShoot(path string) error {
	file, err := source.Read(path, r.console.Stdin, gardener.Limit)
	if err != nil {
		return err
	}
	shoot, problems := gardener.Read(file, r.overrides)
	if err := problems.Err(); err != nil {
		return err
	}
	result := shootReport{
		TechnicalID: shoot.TechnicalID, ResourceGroup: shoot.ResourceGroup,
		Pools: []poolReport{}, PublicIPTags: shoot.PublicIPTags(),
	}
	for _, pool := range shoot.Pools {
		vm, found := shoot.VMTags(pool, *r.policy)
		problems.Add(found...)
		result.Pools = append(result.Pools, poolReport{pool.Name, vm.Tags, shoot.ScaleSetTags(pool.Name), vm.Entries})
	}
	if r.bastion != "" {
		result.Bastion = new(shoot.Bastion(r.bastion))
	}
	warnings := problems.Only(diag.Warning)
	defer r.console.Warn(warnings...)
	if err := problems.Err(); err != nil {
		return console.No(err)
	}
	result.Warnings = warnings.Strings()
	return r.print(result)
}

func (s shootReport) text(style console.Styles) string {
	const indent = "  "
	header := console.Table{}
	header.Row("technical ID", console.Safe(s.TechnicalID))
	header.Row("resource group", console.Safe(s.ResourceGroup))
	blocks := []string{header.String()}
	add := func(title, lines string) { blocks = append(blocks, style.Bold(console.Safe(title))+"\n"+lines) }
	for _, pool := range s.Pools {
		add("VMs, NICs and disks of pool "+pool.Name, entryLines(pool.entries, indent, style))
		if len(pool.VMSSTags) > 0 {
			add("Scale set of pool "+pool.Name, setLines(pool.VMSSTags, indent))
		}
	}
	add("Public IPs", setLines(s.PublicIPTags, indent))
	if s.Bastion != nil {
		add("Bastion VM, NIC and public IP", setLines(s.Bastion.Tags, indent))
	}
	return strings.Join(blocks, "\n")
}

func (s shootReport) variables() []attribute {
	vms := attribute{name: "vm_tags"}
	scaleSets := attribute{name: "vmss_tags"}
	for _, pool := range s.Pools {
		vms.fields = append(vms.fields, tagMap(hclString(pool.Name), pool.VMTags, false))
		scaleSets.fields = append(scaleSets.fields, tagMap(hclString(pool.Name), pool.VMSSTags, false))
	}
	variables := []attribute{vms, scaleSets, tagMap("public_ip_tags", s.PublicIPTags, false)}
	if s.Bastion != nil {
		variables = append(variables, tagMap("bastion_tags", s.Bastion.Tags, false))
	}
	return variables
}
