apiVersion: v1
kind: Service
metadata:
  name: dashboard
spec:
  selector: {app: lockstep-dashboard}
  ports:
    - {name: http, port: 8480}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dashboard
spec:
  replicas: 2
  selector:
    matchLabels: {app: lockstep-dashboard}
  template:
    metadata:
      labels: {app: lockstep-dashboard}
    spec:
      containers:
        - name: lockstep
          args: [dashboard, --listen, "0.0.0.0:8480", --token-file, /key/dashboard.token]
          env:
            - {name: LOCKSTEP_JAVA_OPTS, value: -Xmx256m}
          ports:
            - {name: http, containerPort: 8480}
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {memory: 512Mi}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
