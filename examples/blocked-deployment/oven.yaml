# Refused twice over: it is privileged, and five replicas ask for more CPU than the quota has.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: oven
  namespace: bakery
spec:
  replicas: 5
  selector:
    matchLabels: { app: oven }
  template:
    metadata:
      labels: { app: oven }
    spec:
      containers:
        - name: oven
          image: example.com/oven:1.0
          resources:
            requests: { cpu: 500m }
          securityContext:
            privileged: true
