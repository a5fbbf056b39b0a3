# Every new namespace gets a copy of the pull secret in `platform`. Change that one, and the copies follow.
apiVersion: v1
kind: Namespace
metadata:
  name: platform
---
apiVersion: v1
kind: Secret
metadata:
  namespace: platform
  name: registry-credentials
type: kubernetes.io/dockerconfigjson
stringData:
  .dockerconfigjson: '{"auths":{"registry.example.com":{"username":"example","password":"not-a-real-password"}}}'
---
# Workers may not touch Secrets until a role with this label says so.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reeve-example-secrets
  labels:
    rbac.kyverno.io/aggregate-to-background-controller: 'true'
rules:
  - apiGroups: ['']
    resources: [secrets]
    verbs: [get, list, watch, create, update, delete]
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: pull-secret
spec:
  rules:
    - name: copy-credentials
      match:
        any:
          - resources:
              kinds: [Namespace]
      generate:
        synchronize: true
        apiVersion: v1
        kind: Secret
        namespace: '{{ request.object.metadata.name }}'
        name: registry-credentials
        clone:
          namespace: platform
          name: registry-credentials
