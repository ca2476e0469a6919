# For KEDA, beside a release named "drover" that was installed with by-pool.values.yaml.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: drover-evaluators
spec:
  scaleTargetRef: { name: drover-evaluators }
  # With no replica a pass skips the evaluators and queues nothing, so the count would never rise from zero.
  minReplicaCount: 1
  maxReplicaCount: 6
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus-operated.monitoring:9090
        # Every replica reports the same depth, hence max. A pass is a burst, hence the average.
        query: |
          sum(max by (queue, state) (
            avg_over_time(drover_queue_depth{job="drover", queue=~"single-node|multi-node", state=~"waiting|active"}[5m])
          ))
        # Shards for each replica, which has two threads by default.
        threshold: "2"
