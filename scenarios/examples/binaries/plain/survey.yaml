apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: survey}
description: A new pod is asked for its version and role, and annotated with them.
duration: 10m
steps:
  - at: 0s
    apply:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db, namespace: default}
      spec:
        replicas: 2
        selector: {matchLabels: {survey: "true"}}
        template:
          metadata: {labels: {survey: "true"}}
          spec: {containers: [{name: db, image: "example.test/db:v1"}]}
expect:
  - atEnd:
      kind: Pod
      namespace: default
      cel: size(objects) == 2 && objects.all(p, p.metadata.?annotations.survey.orValue("") == "1.4.2 primary")
