apiVersion: v1
kind: Service
metadata:
  name: checkout
  namespace: shop
  labels:
    owner: payments
    tier: standard
spec:
  ports:
    - port: 443
