//go:build e2e

package deploy_test

import (
	"os"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/testkit/moto"
	"github.com/tagplane/tagplane/tag"
)

func TestOnAWS(t *testing.T) {
	account, ctx := moto.Start(t), t.Context()
	api := ec2.New(ec2.Options{
		Region: moto.Region, BaseEndpoint: &account.Endpoint,
		Credentials: credentials.NewStaticCredentialsProvider("testing", "testing", ""),
	})
	vpc := must(api.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16")})).Vpc
	for _, subnet := range []struct{ name, zone, cidr string }{{"back", "c", "10.0.1.0/24"}, {"front", "b", "10.0.2.0/24"}} {
		must(api.CreateSubnet(ctx, &ec2.CreateSubnetInput{
			VpcId: vpc.VpcId, AvailabilityZone: new(moto.Region + subnet.zone), CidrBlock: &subnet.cidr,
			TagSpecifications: []types.TagSpecification{{
				ResourceType: types.ResourceTypeSubnet,
				Tags:         []types.Tag{{Key: new("Name"), Value: &subnet.name}, {Key: new("net"), Value: &subnet.name}},
			}},
		}))
	}
	site{
		account: account, env: provider.Env{Getenv: os.Getenv}, dialect: "aws",
		written: `
computes:
  - {name: us-east-1b, region: aws/us-east-1, tags: ["tier:web"]}
  - {name: us-east-1c, region: aws/us-east-1, tags: ["tier:data"]}
zones: [{name: main, region: aws/us-east-1}]
flavors: [{name: small, region: aws/us-east-1, instanceType: t3.small, cpu: 2, memoryMB: 2048}]
images: [{name: linux, region: aws/us-east-1, image: ` + moto.Image + `}]
networks: [{name: back, region: aws/us-east-1, ipRanges: [{from: 10.0.1.10, to: 10.0.1.19}]}]
`,
		look: func() map[string]sighting {
			machines := map[string]sighting{}
			for _, reservation := range must(api.DescribeInstances(ctx, nil)).Reservations {
				for _, instance := range reservation.Instances {
					if instance.State.Name != types.InstanceStateNameTerminated {
						name, seen := sightingOf(instance)
						machines[name] = seen
					}
				}
			}
			return machines
		},
	}.live(t)
}

// sightingOf takes the Name tag as the name, since an instance has no other.
func sightingOf(instance types.Instance) (name string, seen sighting) {
	var tags tag.Set
	for _, t := range instance.Tags {
		if *t.Key == "Name" {
			name = *t.Value
		} else {
			tags = append(tags, tag.Tag{Key: *t.Key, Value: *t.Value})
		}
	}
	return name, sighting{*instance.Placement.AvailabilityZone, tag.NewSet(tags...), instance.State.Name == types.InstanceStateNameRunning}
}
