# What Quarterdeck takes for Pixie's operator, once its status says that it is ready. It never runs.
apiVersion: v1
kind: Pod
metadata: {name: vizier-operator, namespace: default, labels: {app: pixie-operator}}
spec:
  containers: [{name: app, image: none}]
