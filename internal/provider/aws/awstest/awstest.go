// Package awstest is a strict fake of EC2, Elastic Load Balancing and Auto Scaling.
//
// Its one region has the zones us-east-1a and us-east-1b, and the VPC "main" with
// the subnets "app-a" and "app-b" and the security group "web". What is launched
// shows late and changes state slowly, as in EC2.
package awstest

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

const (
	// Region is the only one.
	Region = "us-east-1"
	// PageSize is the most resources on a page, but for load balancers.
	PageSize = 3
	// Image is the account's own image named "ubuntu", with a boot disk of 8 GB.
	Image = "ami-0000000000000000a"
	// InstanceType has 2 processors and 2,048 MB.
	InstanceType = "t3.small"

	accessKey = "AKIAFAKEFAKEFAKEFAKE"
)

// Cloud is a running fake. Its Create makes running instances.
type Cloud struct {
	*providertest.Cloud
	// Account, which is named "aws", and Env reach it.
	Account inventory.Account
	Env     provider.Env

	tb testing.TB
	// serving is held for a whole request, except while tags are written.
	serving sync.Mutex
	items   map[string]*item
	tokens  map[string]*item
	made    int
}

// item is all but the tags of a resource. Its fields go by the names of EC2's filters.
type item struct {
	kind, id string
	fields   map[string]string
	// late is how many more looks miss it, and next the state that it takes after one more.
	late int
	next string
	// request is what made it.
	request url.Values
}

// Start runs a cloud until the test ends.
func Start(tb testing.TB) *Cloud {
	c := &Cloud{Cloud: providertest.NewCloud(nil), tb: tb, items: map[string]*item{}, tokens: map[string]*item{}}
	vpc := c.add("vpc", "main", tag.Set{{Key: "Name", Value: "main"}})
	vpc.fields["vpc-id"] = vpc.id
	for i, zone := range []string{"a", "b"} {
		subnet := c.add("subnet", "", tag.Set{{Key: "Name", Value: "app-" + zone}})
		subnet.fields["availability-zone"] = Region + zone
		subnet.fields["cidr"] = fmt.Sprintf("10.0.%d.0/24", i)
	}
	c.add("security-group", "web", nil)

	c.Account = inventory.Account{Meta: inventory.Meta{Name: "aws"}, Type: inventory.AWS, Regions: []string{Region}}
	c.Account.Connection = providertest.ServeTLS(tb, http.HandlerFunc(c.serve))
	c.Account.UsernameEnv = "FAKE_AWS_KEY"
	c.Account.PasswordEnv = "FAKE_AWS_SECRET"
	c.Env = providertest.Env(Variables())
	return c
}

// Variables are the environment variables that Account names.
func Variables() map[string]string {
	return map[string]string{"FAKE_AWS_KEY": accessKey, "FAKE_AWS_SECRET": "fake-secret", "AWS_EC2_METADATA_DISABLED": "true"}
}

// Create implements providertest.Fake.
func (c *Cloud) Create(name string, tags tag.Set) string { return c.Add("instance", name, tags) }

// Add makes a resource of a kind such as "volume", "bucket", "loadbalancer" or
// "auto-scaling-group" in us-east-1a, and returns its provider.Resource.ID.
func (c *Cloud) Add(kind, name string, tags tag.Set) string {
	c.serving.Lock()
	defer c.serving.Unlock()
	return key(c.add(kind, name, tags).id)
}

// Field returns what the fake knows of a resource under a name such as "state".
func (c *Cloud) Field(id, name string) string {
	c.serving.Lock()
	defer c.serving.Unlock()
	return c.items[strings.TrimPrefix(id, Region+"/")].fields[name]
}

// SetField changes what Field returns.
func (c *Cloud) SetField(id, name, value string) {
	c.serving.Lock()
	defer c.serving.Unlock()
	c.items[strings.TrimPrefix(id, Region+"/")].fields[name] = value
}

// Request returns the parameters of the call that made a resource.
func (c *Cloud) Request(id string) url.Values {
	c.serving.Lock()
	defer c.serving.Unlock()
	return c.items[strings.TrimPrefix(id, Region+"/")].request
}

func (c *Cloud) add(kind, name string, tags tag.Set) *item {
	c.made++
	it := &item{kind: kind, fields: map[string]string{
		"name": name, "availability-zone": Region + "a", "vpc-id": "vpc-00000001", "instance-type": InstanceType,
	}}
	switch kind {
	case "loadbalancer":
		it.id = fmt.Sprintf("arn:aws:elasticloadbalancing:%s:111111111111:loadbalancer/app/%s/%08x", Region, name, c.made)
	case "auto-scaling-group":
		it.id = fmt.Sprintf("arn:aws:autoscaling:%s:111111111111:autoScalingGroup:%08x:autoScalingGroupName/%s",
			Region, c.made, name)
	case "bucket":
		it.id = "arn:aws:s3:::" + name
	default:
		it.id = fmt.Sprintf("%s-%08x", ec2Kinds()[kind].prefix, c.made)
		it.fields[ec2Kinds()[kind].idFilter] = it.id
	}
	it.fields["state"] = map[string]string{"instance": "running", "volume": "available"}[kind]
	c.items[it.id] = it
	c.Put(provider.Resource{ID: key(it.id), Name: name, Type: provider.Type(kind), Tags: tags})
	return it
}

// key turns an id of AWS into a provider.Resource.ID.
func key(id string) string {
	if strings.HasPrefix(id, "arn:") && strings.Contains(id, Region) {
		return id
	}
	return Region + "/" + id
}

// existing returns a resource unless it has been deleted.
func (c *Cloud) existing(id string) *item {
	if _, ok := c.Get(key(id)); !ok {
		return nil
	}
	return c.items[id]
}

// element returns XML. Its children are XML already; see leaf.
func element(name string, children ...string) string {
	return "<" + name + ">" + strings.Join(children, "") + "</" + name + ">"
}

func leaf(name, text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text))
	return element(name, escaped.String())
}
