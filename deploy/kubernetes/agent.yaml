apiVersion: v1
kind: Service
metadata:
  name: agent
spec:
  clusterIP: None
  selector: {app: lockstep-agent}
  ports:
    - {name: http, port: 7070}
---
# A StatefulSet, because a worker's name, its tasks' logs and the files that it holds should outlive its pod.
# Agents copy files to each other on port 7070. Size the volume as docs/operations.md says under "Files and space".
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: agent
spec:
  serviceName: agent
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: lockstep-agent}
  template:
    metadata:
      labels: {app: lockstep-agent}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "7070"}
    spec:
      terminationGracePeriodSeconds: 120
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: lockstep-agent}
      containers:
        - name: lockstep
          args: [agent, --slots, "2", --resource, memory=3g, --cache-size, 4g, --listen, "0.0.0.0:7070"]
          env:
            - {name: LOCKSTEP_JAVA_OPTS, value: -Xmx512m}
          ports:
            - {name: http, containerPort: 7070}
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}
          # No liveness probe: an agent rejoins by itself, and a restart during an outage would only kill its tasks.
          readinessProbe:
            httpGet: {path: /healthz, port: http}
          volumeMounts:
            - {name: data, mountPath: /var/lib/lockstep}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
