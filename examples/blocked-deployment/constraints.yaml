# A namespace with a quota, a network policy and a policy that refuses privileged containers.
apiVersion: v1
kind: Namespace
metadata:
  name: bakery
---
apiVersion: v1
kind: ResourceQuota
metadata: { name: compute, namespace: bakery }
spec:
  hard: { requests.cpu: '2', pods: '10' }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: https-only, namespace: bakery }
spec:
  podSelector: {}
  policyTypes: [Egress]
  egress:
    - ports: [{ port: 443 }, { port: 53, protocol: UDP }]
---
apiVersion: kyverno.io/v1
kind: Policy
metadata: { name: unprivileged, namespace: bakery }
spec:
  rules:
    - name: containers
      match:
        any:
          - resources: { kinds: [Pod] }
      validate:
        failureAction: Enforce
        message: Containers may not be privileged.
        pattern:
          spec:
            containers:
              - =(securityContext):
                  =(privileged): false
