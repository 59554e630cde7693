# These manifests use no TLS, so ZooKeeper takes connections only from this namespace.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: zookeeper
spec:
  podSelector:
    matchLabels: {app: lockstep-zookeeper}
  ingress:
    - from:
        - podSelector: {}
