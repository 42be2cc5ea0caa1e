# A StatefulSet for its stable host names, not for storage. The host name ends the transactional
# id, so a restarted pod aborts its predecessor's open transaction at once.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: avroweld
spec:
  serviceName: avroweld
  replicas: 2
  podManagementPolicy: Parallel
  template:
    spec:
      terminationGracePeriodSeconds: 30 # the last commit may take 20 s
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: avroweld
      containers:
        - name: avroweld
          image: avroweld:0.2.0
          args: [run, /etc/avroweld/job/job.yaml, --log-format, json]
          terminationMessagePolicy: FallbackToLogsOnError
          ports:
            - name: http
              containerPort: 8080
          # /healthz answers with Kafka or the registry down, and while sides load: a restart
          # would mend none of those.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          # docs/deployment.md has the measurements, and what an enrichment needs on top.
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {cpu: "2", memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: job, mountPath: /etc/avroweld/job, readOnly: true}
            - {name: credentials, mountPath: /etc/avroweld/credentials, readOnly: true}
      volumes:
        - name: job
          configMap:
            name: avroweld-job
        - name: credentials
          secret:
            secretName: avroweld-credentials
            defaultMode: 0440
