# Every service but the gateway, which has no state, gets the way into MongoDB.
- op: add
  path: /spec/template/spec/containers/0/env/-
  value:
    name: BYWAY_MONGODB
    valueFrom:
      secretKeyRef: {name: byway-secrets, key: BYWAY_MONGODB}
