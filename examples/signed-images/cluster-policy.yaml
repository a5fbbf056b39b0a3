# Images of the shop must be signed with the key in the Secret reeve/release-key. docs/images.md shows how to make it.
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: signed-images
spec:
  rules:
    - name: release-key
      match:
        any:
          - resources:
              kinds: [Pod]
      verifyImages:
        - imageReferences: ['*/shop/*']
          failureAction: Enforce
          attestors:
            - entries:
                - keys:
                    secret: { namespace: reeve, name: release-key }
                    rekor: { url: https://rekor.sigstore.dev, ignoreTlog: true }
