# One Pod of Reeve and one of NATS, for a small or a test cluster. Neither survives the loss of its node.
all:
  enabled: true
nats:
  replicas: 1
