# One pool and the three MachineConfigs that drover renders into its target.
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata:
  name: worker
  annotations: { drover.sh/rendering: enabled }
spec:
  machineConfigSelector:
    matchLabels: { machineconfiguration.openshift.io/role: worker }
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: 00-base
  labels: { machineconfiguration.openshift.io/role: worker }
spec:
  config:
    ignition: { version: 3.5.0 }
    storage:
      files:
        - { path: /etc/motd, mode: 0644, contents: { source: "data:,Welcome%0A" } }
    systemd:
      units:
        - { name: chronyd.service, enabled: true }
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: 50-huge-pages
  labels: { machineconfiguration.openshift.io/role: worker }
spec:
  kernelArguments: [hugepagesz=2M, hugepages=512]
---
# Later names win, so this /etc/motd replaces the one in 00-base.
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: 99-motd
  labels: { machineconfiguration.openshift.io/role: worker }
spec:
  config:
    ignition: { version: 3.5.0 }
    storage:
      files:
        - { path: /etc/motd, mode: 0644, contents: { source: "data:,Managed%20by%20drover%0A" } }
