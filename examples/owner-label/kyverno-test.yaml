apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata:
  name: owner-label
policies:
  - policy.yaml
resources:
  - services.yaml
results:
  - policy: owner-label
    rule: default-tier
    resources: [shop/checkout]
    patchedResources: checkout-mutated.yaml
    result: pass
  - policy: owner-label
    rule: require-owner
    resources: [shop/checkout]
    result: pass
  - policy: owner-label
    rule: require-owner
    resources: [shop/scratch]
    result: fail
