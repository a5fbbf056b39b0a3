# The same as cluster-policy.yaml, in CEL.
apiVersion: policies.kyverno.io/v1
kind: ImageValidatingPolicy
metadata:
  name: signed-images
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE, UPDATE]
  matchImageReferences:
    - glob: '*/shop/*'
  attestors:
    - name: release
      cosign:
        key: { kms: k8s://reeve/release-key }
        ctlog: { insecureIgnoreTlog: true }
  validations:
    - expression: >-
        (images.containers + images.initContainers + images.ephemeralContainers)
          .all(image, verifyImageSignatures(image, [attestors.release]) > 0)
      message: images of the shop must be signed with the release key
