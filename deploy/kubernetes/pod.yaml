# What all pods share. A Secret's files belong to root and are open to the group, and Lockstep refuses such a key, so
# each pod first makes a private copy in memory.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: any
spec:
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: copy-key
          image: lockstep
          command: [sh, -c, install -m 600 /secret/* /key/]
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secret, mountPath: /secret, readOnly: true}
            - {name: key, mountPath: /key}
      containers:
        - name: lockstep
          image: lockstep
          envFrom:
            - configMapRef: {name: lockstep}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: key, mountPath: /key, readOnly: true}
      volumes:
        - name: secret
          secret: {secretName: lockstep}
        - name: key
          emptyDir: {medium: Memory}
