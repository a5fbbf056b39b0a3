# Every new namespace gets a NetworkPolicy that denies all traffic. Edit or delete one, and it comes back.
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: default-deny
spec:
  rules:
    - name: deny-all-traffic
      match:
        any:
          - resources:
              kinds: [Namespace]
      generate:
        synchronize: true
        apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        namespace: '{{ request.object.metadata.name }}'
        name: default-deny
        data:
          spec:
            podSelector: {}
            policyTypes: [Ingress, Egress]
