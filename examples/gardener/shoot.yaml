# tagplane tags render examples/gardener/shoot.yaml --bastion cli-1234
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata:
  name: checkout
  namespace: garden-shop
spec:
  region: westeurope
  provider:
    type: azure
    workers:
      - name: general
        machine: {type: Standard_D4s_v5}
        minimum: 2
        maximum: 6
        labels:
          example.com/team: payments
      - name: search
        machine: {type: Standard_E8s_v5}
        minimum: 1
        maximum: 3
        labels:
          # Azure has no "/" in keys, so these two collide, and the last wins.
          example.com/team: search
          example.com_team: platform
