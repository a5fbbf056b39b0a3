# Every new namespace gets a quota. Label a namespace with `pods=50`, and its quota follows.
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: namespace-quota
spec:
  rules:
    - name: limit-pods
      match:
        any:
          - resources:
              kinds: [Namespace]
      generate:
        synchronize: true
        apiVersion: v1
        kind: ResourceQuota
        namespace: '{{ request.object.metadata.name }}'
        name: team-quota
        data:
          spec:
            hard:
              pods: "{{ request.object.metadata.labels.pods || '20' }}"
              persistentvolumeclaims: '5'
