apiVersion: v1
kind: Service
metadata:
  name: zookeeper
spec:
  clusterIP: None
  # The servers must find each other before any of them is ready.
  publishNotReadyAddresses: true
  selector: {app: lockstep-zookeeper}
  ports:
    - {name: client, port: 2181}
    - {name: peer, port: 2888}
    - {name: election, port: 3888}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: zookeeper
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: lockstep-zookeeper}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: zookeeper
spec:
  serviceName: zookeeper
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: lockstep-zookeeper}
  template:
    metadata:
      labels: {app: lockstep-zookeeper}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app: lockstep-zookeeper}
      containers:
        - name: lockstep
          command:
            - bash
            - -c
            - exec lockstep zookeeper --id $((${HOSTNAME##*-} + 1)) --peers "$LOCKSTEP_ZK" --listen 0.0.0.0:2181
          env:
            - {name: LOCKSTEP_JAVA_OPTS, value: -Xmx1g}
          resources:
            requests: {cpu: 250m, memory: 1536Mi}
            limits: {memory: 1536Mi}
          # Ready means part of a majority, so that a rolling update waits for each server to rejoin.
          readinessProbe:
            exec:
              command: [bash, -c, "exec 3<>/dev/tcp/127.0.0.1/2181 && echo srvr >&3 && grep -q ^Mode: <&3"]
            timeoutSeconds: 3
          volumeMounts:
            - {name: data, mountPath: /var/lib/lockstep}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
