version: 1
interval: 1m
timeout: 20s
gpus: ["10de:2330"]
storage:
  warningPercent: 70%
  failingPercent: 90.5
  ignore: [/scratch/]
  readOnly: /
  lvm: false
disks:
  smart: false
  allowVirtual: true
  toleratedDefects: 8
  ignore: ["/dev/sd[yz]"]
  devices:
    - path: /dev/sda
      type: megaraid,0
certs:
  warningDays: 14
  failingDays: 2
  paths: [/etc/k3s/*.crt]
  ignore: [/etc/k3s/old.crt]
tamper:
  enabled: false
  paths: [/etc/k3s]
  ignore: [/etc/k3s/*.log]
  baseline: /var/baseline.json
services:
  units: [k3s, getty@tty1.service]
  warningRestarts: 5
  restartWindow: 1h
