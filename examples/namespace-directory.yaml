# A mutateExisting rule: each new namespace is entered, with who created it, in a ConfigMap that already exists.
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: default
  name: namespace-directory
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: namespace-directory
spec:
  background: false
  rules:
    - name: record-creator
      match:
        any:
          - resources:
              kinds: [Namespace]
              operations: [CREATE]
      mutate:
        targets:
          - apiVersion: v1
            kind: ConfigMap
            namespace: default
            name: namespace-directory
        patchStrategicMerge:
          data:
            '{{ request.object.metadata.name }}': '{{ request.userInfo.username }}'
