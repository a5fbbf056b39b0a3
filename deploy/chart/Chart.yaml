apiVersion: v2
name: reeve
description: A Kubernetes policy controller that runs Kyverno policies on XState and NATS JetStream
type: application
version: 0.1.0
appVersion: 0.1.0
# Admission's preStop hook uses the kubelet's own sleep action.
kubeVersion: '>=1.30.0-0'
