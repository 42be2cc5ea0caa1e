# The monitored overlay for a job with a large side, which each pod keeps on a volume of its own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: avroweld
resources:
  - ../monitored
components:
  - ../../components/state-volume
configMapGenerator:
  - {name: avroweld-job, behavior: replace, files: [job.yaml]}
patches:
  # The job's enrich.max_state, and the base's memory on top.
  - target: {kind: StatefulSet}
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests/memory, value: 384Mi}
      - {op: replace, path: /spec/template/spec/containers/0/resources/limits/memory, value: 512Mi}
