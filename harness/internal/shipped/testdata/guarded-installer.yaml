apiVersion: quorate.dev/v1alpha1
kind: Quorum
metadata: {name: member, namespace: default}
spec:
  selector: {matchLabels: {app: member}}
  members: 3
---
apiVersion: quorate.dev/v1alpha1
kind: NodeRollout
metadata: {name: guarded}
spec:
  nodeSelector: {matchLabels: {kubernetes.io/hostname: worker-0}}
  installer:
    image: example.test/installer:v1
    # A child does the ticking, so that freezing the first process alone would not do.
    command:
      - sh
      - -c
      - |
        cd /host/run/test
        (until test -e go; do echo >>ticks; sleep 0.5; done; mv go /host/etc/kubernetes/manifests/member.yaml) &
        wait $!
  config: {member.conf: version=2}
  configInterrupts:
    member.conf: {type: RestartStaticPods, staticPods: [member]}
