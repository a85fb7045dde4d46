package catalog

func build(dnsDomain string) *Catalog {
	c := &Catalog{DNSDomain: dnsDomain}
	c.addIdentity()
	c.addHardware("autopilot." + dnsDomain + "/")
	c.addHealth("autopilot." + dnsDomain + "/")
	c.addBootstrap("bootstrap." + dnsDomain + "/")
	c.addMarkers(dnsDomain)
	return c
}

func onNode(field Field, key Key) Key {
	key.Field = field
	key.Kinds = []Kind{Node}
	return key
}

func (c *Catalog) addIdentity() {
	c.ControlPlane = onNode(Label, Key{
		Name: "node-role.kubernetes.io/control-plane", Values: []string{""}, Standard: true,
		On: "control planes", SetBy: []Writer{Join}, ReadBy: "host firewall rules that select by role",
		Detail: "A kubelet that is given this label refuses to start, so join sets it with an administrator's credentials.",
	})
	c.Worker = onNode(Label, Key{
		Name: "node.kubernetes.io/worker", Values: []string{True}, Standard: true,
		On: "workers", SetBy: []Writer{KubeletFlag, Agent}, ReadBy: "workloads that select workers",
		Detail: "A kubelet may set this label itself, so a worker can have it from the moment it registers.",
	})
	c.Hostname = onNode(Label, Key{
		Name: "kubernetes.io/hostname", Format: "the host name", Standard: true,
		On: "every node", SetBy: []Writer{Kubelet}, ReadBy: "spreading over nodes",
		Detail: "The agent prints this label but never writes it.",
	})
	c.Zone = onNode(Label, Key{
		Name: "topology.kubernetes.io/zone", Format: "the datacenter, as in fsn1-dc14", Standard: true,
		On: "every node", SetBy: []Writer{CloudController, Agent}, ReadBy: "spreading, volume placement",
		Detail: "The agent sets it from --datacenter, and only while nobody else does.",
	})
	c.Region = onNode(Label, Key{
		Name: "topology.kubernetes.io/region", Format: "the location, as in fsn1", Standard: true,
		On: "every node", SetBy: []Writer{CloudController, Agent}, ReadBy: "spreading, volume placement",
		Detail: "The agent sets it from what comes before the first dash of --datacenter, and only while nobody else does.",
	})
}

func (c *Catalog) addHardware(prefix string) {
	c.RootServer = onNode(Label, Key{
		Name: "instance.hetzner.cloud/is-root-server", Values: []string{True},
		On: "bare-metal workers", SetBy: []Writer{KubeletFlag, Agent}, ReadBy: "the Hetzner CSI driver",
		Detail: "A cloud volume cannot be attached to a dedicated server, so the CSI driver avoids nodes with this label.",
	})
	c.MachineType = onNode(Label, Key{
		Name:   prefix + "machine-type",
		Values: []string{string(BareMetal), string(HetznerCloud), string(Virtual), string(UnknownType)},
		On:     "every node", SetBy: []Writer{Agent}, ReadBy: "placement",
		Detail: "A virtual machine is hcloud, or virtual if its firmware names another vendor. " +
			"A machine that shows nothing either way is unknown until --machine-type says what it is.",
	})
	c.GPU = onNode(Label, Key{
		Name: prefix + "gpu", Values: []string{True},
		On: "nodes with a card on the allowlist", SetBy: []Writer{Agent}, ReadBy: "GPU drivers and device plugins",
		Detail: "The card is found on the PCI bus, so no driver is needed. --gpu VENDOR:DEVICE allows another model.",
	})
	c.Virtualization = onNode(Label, Key{
		Name: prefix + "virtualization", Values: []string{KVM},
		On: "bare metal that can run KVM", SetBy: []Writer{Agent}, ReadBy: "Kata Containers workloads",
		Detail: "A virtual machine never has this label, even with nested virtualization.",
	})
	c.TPM = onNode(Label, Key{
		Name: prefix + "tpm", Values: []string{True},
		On: "nodes with a TPM", SetBy: []Writer{Agent}, ReadBy: "policies that require a TPM",
		Detail: "The kernel lists a TPM under /sys/class/tpm.",
	})
}

func (c *Catalog) addHealth(prefix string) {
	c.Health = map[Domain]Key{}
	for domain, detail := range map[Domain]string{
		Storage:  "How full the filesystems and LVM thin pools are, and whether one has become read-only.",
		Disks:    "What SMART says of each disk, and the state of each software RAID array.",
		Certs:    "When the certificates of the kubelet and the control plane expire.",
		Tamper:   "How the watched files differ from their baseline.",
		Services: "Whether the watched systemd units run.",
	} {
		c.Health[domain] = onNode(Annotation, Key{
			Name: prefix + string(domain), Format: "a JSON document", Condition: domain.Condition(),
			On: "every node", SetBy: []Writer{Agent}, ReadBy: "tagplane nodes health", Detail: detail,
		})
	}
}

func (c *Catalog) addBootstrap(prefix string) {
	c.KubeletLocalPending = onNode(Label, Key{
		Name: prefix + "10-kubelet-local", Values: []string{True},
		On: "control planes that have not finished joining", SetBy: []Writer{Join}, ReadBy: "operators",
		Detail: "The kubelet does not use the API server on its own machine yet. If the label stays, run join again.",
	})
	c.KubeletLocalDone = onNode(Annotation, Key{
		Name: prefix + "10-kubelet-local-done-at", Format: "an RFC 3339 time",
		On: "control planes that have joined", SetBy: []Writer{Join}, ReadBy: "join, operators",
		Detail: "When the kubelet began to use the API server on its own machine. From then on join changes nothing.",
	})
}

func (c *Catalog) addMarkers(dnsDomain string) {
	c.ConstantHostname = Key{
		Name: "capi." + dnsDomain + "/constant-bare-metal-hostname", Field: Annotation, Values: []string{True},
		Kinds: []Kind{MachineDeployment, MachineSet, Machine, BareMetalMachine},
		On:    "a bare-metal MachineDeployment and the objects under it", SetBy: []Writer{KeepHostnames},
		ReadBy: "the Hetzner Cluster API provider",
		Detail: "The host is named bm-CLUSTER-SERVERID and not after its Machine, so a rollout with maxSurge 0 keeps the name.",
	}
	c.ImageType = Key{
		Name: dnsDomain + "/image-type", Field: Label, Format: "the type of the image", Kinds: []Kind{Image},
		On: "the OS image", SetBy: []Writer{ImageBuild}, ReadBy: "whatever chooses an image",
		Detail: "It describes an image, and belongs on no Kubernetes object.",
	}
}
