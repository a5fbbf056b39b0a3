apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: owner-label
spec:
  rules:
    - name: default-tier
      match:
        any:
          - resources:
              kinds: [Service]
      mutate:
        patchStrategicMerge:
          metadata:
            labels:
              +(tier): standard
    - name: require-owner
      match:
        any:
          - resources:
              kinds: [Service]
      validate:
        failureAction: Enforce
        message: Say which team owns this Service, in the label owner.
        pattern:
          metadata:
            labels:
              owner: '?*'
