package vsphere

import (
	"context"
	"strings"

	"github.com/vmware/govmomi/vapi/library"
	"github.com/vmware/govmomi/vapi/vcenter"
	"github.com/vmware/govmomi/vim25/mo"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
)

// findImage takes a template's name, its path of folders or its id, or a VM
// template of a content library as "LIBRARY / ITEM". Only an administrator's
// mapping may name an ordinary machine: an imageRef could copy anyone's disks.
func (c *conn) findImage(ctx context.Context, datacenter ref, image inventory.Image) (ref, error) {
	if libraryName, item, ok := strings.Cut(image.Image, " / "); ok {
		return c.findLibraryImage(ctx, libraryName, item)
	}
	machines, err := below[mo.VirtualMachine](ctx, c, datacenter, kindVM, "name", "parent", "summary.config.template")
	if err != nil {
		return ref{}, err
	}
	t, _, err := c.datacenters(ctx)
	if err != nil {
		return ref{}, err
	}
	for i := range machines {
		if machines[i].Summary.Config.Template {
			t.add(machines[i].ManagedEntity)
		}
	}
	found, err := chooseImage(t, image.Image)
	if mapped := image.Name != ""; err == nil || !mapped {
		return found, err
	}
	for i := range machines {
		t.add(machines[i].ManagedEntity)
	}
	return chooseImage(t, image.Image)
}

func chooseImage(t tree, image string) (ref, error) {
	return choose(t, "template", inventory.Meta{Name: strings.TrimPrefix(image, "/")}, func(r ref) []string {
		if r.Type != kindVM {
			return nil
		}
		region, folder := t.place(r)
		path := strings.TrimPrefix(folder+"/"+t[r].name, "/")
		return []string{t[r].name, path, region + "/vm/" + path}
	})
}

func (c *conn) findLibraryImage(ctx context.Context, libraryName, itemName string) (ref, error) {
	manager := library.NewManager(c.tagging.Client)
	libraries, err := manager.FindLibrary(ctx, library.Find{Name: libraryName})
	if err != nil {
		return ref{}, brief("finding the content library", err)
	}
	for _, id := range libraries {
		items, err := manager.FindLibraryItems(ctx, library.FindItem{LibraryID: id, Name: itemName, Type: library.ItemTypeVMTX})
		if err != nil {
			return ref{}, brief("searching the content library", err)
		}
		if len(items) == 0 {
			continue
		}
		info, err := vcenter.NewManager(c.tagging.Client).GetLibraryTemplateInfo(ctx, items[0])
		if err != nil {
			return ref{}, brief("reading the library's template", err)
		}
		return ref{Type: kindVM, Value: info.VmTemplate}, nil
	}
	return ref{}, provider.Refusef("no content library %q has a VM template %q; OVF items cannot be deployed",
		libraryName, itemName)
}
