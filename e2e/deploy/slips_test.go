//go:build e2e

package deploy_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/clouds"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
	"github.com/tagplane/tagplane/internal/testkit/moto"
)

func awsInventory(endpoint string) string {
	return fmt.Sprintf(`
accounts:
  - {name: aws, type: aws, regions: [us-east-1], endpoint: %q, usernameEnv: AWS_ACCESS_KEY_ID, passwordEnv: AWS_SECRET_ACCESS_KEY}
computes: [{name: us-east-1b, region: aws/us-east-1}]
zones: [{name: main, region: aws/us-east-1}]
flavors: [{name: small, region: aws/us-east-1, instanceType: t3.small, cpu: 2, memoryMB: 2048}]
images: [{name: ubuntu, region: aws/us-east-1, image: a-name-that-another-image-may-take, id: %s}]
projects: [{name: web, zones: [main]}]
`, endpoint, moto.Image)
}

func TestAnOperatorsSlipsOnAWS(t *testing.T) {
	account, ctx := moto.Start(t), t.Context()
	keys := credentials.NewStaticCredentialsProvider("testing", "testing", "")
	api := ec2.New(ec2.Options{Region: moto.Region, BaseEndpoint: &account.Endpoint, Credentials: keys})
	// start returns a rig with one deployment that is ready, and its machine's id.
	start := func(t *testing.T, template string) (r *deploytest.Rig, id, instance string) {
		r = deploytest.New(t, storetest.SQLite(t), func(c *deploy.Config) {
			c.Open = clouds.Open
			c.Env = provider.Env{Getenv: os.Getenv}
		})
		r.Apply(awsInventory(account.Endpoint))
		id = r.Deploy(deploytest.Request("a", template))
		return r, id, r.Step(id, store.Ready).Resources[0].Handle.CloudID
	}
	describe := func(id string) types.Instance {
		return must(api.DescribeInstances(ctx, &ec2.DescribeInstancesInput{InstanceIds: []string{id}})).Reservations[0].Instances[0]
	}
	wantDeleted := func(t *testing.T, r *deploytest.Rig, id, instance string, alreadyGone bool) {
		t.Helper()
		r.Clock.Advance(time.Hour)
		gone := r.Step(id, store.Deleted).Resources[0].Gone
		if state := describe(instance).State.Name; state != types.InstanceStateNameTerminated || gone != alreadyGone {
			t.Errorf("the instance is %s, and already gone is %v", state, gone)
		}
	}
	wantHeld := func(t *testing.T, r *deploytest.Rig, id string) {
		t.Helper()
		r.Delete(id)
		if detail := r.Step(id, store.Deleting); !strings.Contains(detail.Problem, "AWS account 123456789012") || r.Used().Machines != 1 {
			t.Errorf("it is held up by %q, with %+v used", detail.Problem, r.Used())
		}
	}

	t.Run("another endpoint", func(t *testing.T) {
		r, id, instance := start(t, deploytest.Machine)
		r.Apply(awsInventory(moto.Start(t).Endpoint))
		wantHeld(t, r, id)
		r.Apply(awsInventory(account.Endpoint))
		wantDeleted(t, r, id, instance, false)
	})
	t.Run("another account's credentials", func(t *testing.T) {
		r, id, instance := start(t, deploytest.Machine)
		other := must(sts.New(sts.Options{Region: moto.Region, BaseEndpoint: &account.Endpoint, Credentials: keys}).AssumeRole(ctx,
			&sts.AssumeRoleInput{RoleArn: new("arn:aws:iam::222222222222:role/staging"), RoleSessionName: new("test")})).Credentials
		wantHeld(t, r.Replica(func(c *deploy.Config) {
			c.Env.Getenv = func(name string) string {
				return map[string]string{"AWS_ACCESS_KEY_ID": *other.AccessKeyId, "AWS_SECRET_ACCESS_KEY": *other.SecretAccessKey}[name]
			}
		}), id)
		wantDeleted(t, r, id, instance, false)
	})
	t.Run("its id was removed", func(t *testing.T) {
		r, id, instance := start(t, deploytest.Machine)
		must(api.DeleteTags(ctx, &ec2.DeleteTagsInput{Resources: []string{instance}, Tags: []types.Tag{{Key: new(provider.IDKey)}}}))
		r.Delete(id)
		wantDeleted(t, r, id, instance, false)
	})
	t.Run("someone terminated it", func(t *testing.T) {
		r, id, instance := start(t, deploytest.Machine)
		must(api.TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{instance}}))
		r.Delete(id)
		wantDeleted(t, r, id, instance, true)
	})
	t.Run("disk properties", func(t *testing.T) {
		r, id, instance := start(t, `
resources:
  app:
    type: Cloud.AWS.EC2.Instance
    properties:
      flavor: small
      image: ubuntu
      storage: {encrypted: true, disks: [{capacityGb: 7, persistent: true, encrypted: false}]}
      attachedDisks: [{source: "${resource.data.id}"}]
  data: {type: Cloud.AWS.Volume, properties: {capacityGb: 9, volumeType: io2, iops: 400, encrypted: true}}
`)
		made := describe(instance)
		var kept string
		for _, mapping := range made.BlockDeviceMappings {
			v := must(api.DescribeVolumes(ctx, &ec2.DescribeVolumesInput{VolumeIds: []string{*mapping.Ebs.VolumeId}})).Volumes[0]
			if *v.Size == 7 {
				kept = *v.VolumeId
			}
			if *v.Encrypted != (*v.Size != 7) || *v.Size == 9 && (v.VolumeType != types.VolumeTypeIo2 || *v.Iops != 400) {
				t.Errorf("the disk of %d GB is %s, and encrypted is %v", *v.Size, v.VolumeType, *v.Encrypted)
			}
		}
		if len(made.BlockDeviceMappings) != 3 || *made.ImageId != moto.Image {
			t.Errorf("it has %d disks, and is made from %s", len(made.BlockDeviceMappings), *made.ImageId)
		}
		r.Delete(id)
		wantDeleted(t, r, id, instance, false)
		if _, err := api.DescribeVolumes(ctx, &ec2.DescribeVolumesInput{VolumeIds: []string{kept}}); err != nil {
			t.Errorf("the persistent disk: %v", err)
		}
	})
}
