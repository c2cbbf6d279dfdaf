apiVersion: example.com/v1
kind: Database
metadata: {namespace: shop, name: orders}
spec: {instances: 1}
status: {phase: Seeding, detail: copying shard 1, instances: 1}
