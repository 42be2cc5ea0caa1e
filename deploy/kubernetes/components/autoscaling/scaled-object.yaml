# Scales on the service's own lag. The group's lag in Kafka would count an append's waiting inputs,
# which more replicas cannot help.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: avroweld
spec:
  scaleTargetRef:
    kind: StatefulSet
    name: avroweld
  minReplicaCount: 1 # with none, nothing would report lag
  maxReplicaCount: 6 # replicas beyond the inputs' partitions stay idle
  advanced:
    horizontalPodAutoscalerConfig:
      behavior: # each change is a rebalance, so change slowly
        scaleUp:
          stabilizationWindowSeconds: 120
        scaleDown:
          stabilizationWindowSeconds: 900
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus-operated.monitoring:9090
        query: sum(avroweld_lag_offsets{namespace="NAMESPACE", job="JOB"})
        ignoreNullValues: "false" # or a failed scrape would read as no lag, and scale down
        threshold: "1000000" # offsets for each replica
