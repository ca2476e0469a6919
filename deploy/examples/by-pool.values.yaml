# The evaluators take nearly all of the CPU, so they get a Deployment of their own.
deployments:
  - name: core
    replicas: 2
    pools: [watcher, marking, rendering, consolidation, disruption]
  # Without `replicas`, scale-on-queue-depth.yaml owns the count.
  - name: evaluators
    pools: [single-node, multi-node]
    resources:
      requests: { cpu: "2", memory: 1Gi }
      limits: { memory: 2Gi }
monitoring:
  serviceMonitor: true
