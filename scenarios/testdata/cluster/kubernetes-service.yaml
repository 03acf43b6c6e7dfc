apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: kubernetes-service}
description: The API server has a Service of its own, which operators read to learn the cluster's address family.
duration: 1m
cluster:
  nodes: [{name: worker}]
expect:
  - atEnd: {kind: Service, name: kubernetes, cel: 'object.spec.ipFamilies == ["IPv4"] && object.spec.ports[0].port == 443'}
