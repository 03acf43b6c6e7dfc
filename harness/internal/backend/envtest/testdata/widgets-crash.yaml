apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: widgets-crash}
description: The operator crashes after its first write for a new Widget, and must end as it would have without the crash.
duration: 2m
sweep: {sameEndState: true}
steps:
  - at: 0s
    crashController: {afterWrites: 1}
  - at: 1s
    apply: {apiVersion: shop.example.com/v1, kind: Widget, metadata: {name: a, namespace: default}, spec: {}}
