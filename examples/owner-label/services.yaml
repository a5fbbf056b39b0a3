apiVersion: v1
kind: Service
metadata:
  name: checkout
  namespace: shop
  labels:
    owner: payments
spec:
  ports:
    - port: 443
---
apiVersion: v1
kind: Service
metadata:
  name: scratch
  namespace: shop
  labels:
    tier: batch
spec:
  ports:
    - port: 8080
