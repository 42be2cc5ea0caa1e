# A volume for each pod, as its `state.dir`. A StatefulSet's claims cannot change, so one that
# exists must first be deleted with `--cascade=orphan`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: StatefulSet}
    patch: |
      - op: add
        path: /spec/volumeClaimTemplates
        value:
          - metadata: {name: state}
            spec:
              accessModes: [ReadWriteOnce]
              resources:
                requests: {storage: 10Gi}
      # The folder is a cache. A pod that is scaled away may be back soon, and keeps it.
      - op: add
        path: /spec/persistentVolumeClaimRetentionPolicy
        value: {whenDeleted: Delete, whenScaled: Retain}
      - op: add
        path: /spec/template/spec/securityContext/fsGroupChangePolicy
        value: OnRootMismatch
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: state, mountPath: /var/lib/avroweld}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --set}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: state.dir=/var/lib/avroweld/state}
