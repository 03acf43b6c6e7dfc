# Upgrades k3s: the servers one at a time, and then the agents. For the next version, change the one
# image tag and apply again; do not skip a minor version. Paths and units are those of k3s's install script.
# The image's own entry point would kill k3s without regard to the quorum, so only the image's /opt/k3s is used.
# The file is a List so that the two rollouts can share their containers through YAML anchors.
apiVersion: v1
kind: List
items:
  # Every rollout keeps a majority of these nodes available. Leave the Quorum out if the servers do not run embedded etcd.
  - apiVersion: quorate.dev/v1alpha1
    kind: Quorum
    metadata: {name: k3s-etcd, namespace: kube-system}
    spec:
      nodeSelector: {matchLabels: {node-role.kubernetes.io/etcd: "true"}}
      members: 3

  - apiVersion: quorate.dev/v1alpha1
    kind: NodeRollout
    metadata: {name: k3s-servers}
    spec:
      # Servers that run only etcd lack this label. Give them a rollout of their own, which must go first.
      nodeSelector: {matchLabels: {node-role.kubernetes.io/control-plane: "true"}}
      installer: &installer
        image: &image rancher/k3s-upgrade:v1.36.4-k3s1
        tolerations: &tolerations [{operator: Exists}]
        command: [sh, -euc]
        args:
          - |
            k3s=/usr/local/bin/k3s
            cp /opt/k3s /host$k3s.new
            sync /host$k3s.new
            mv /host$k3s.new /host$k3s
            if [ -e /host/sys/fs/selinux/enforce ]; then chroot /host restorecon $k3s; fi
      interrupt: {type: RestartServices, services: [k3s], drain: false}   # pods keep running while k3s restarts
      # A node that runs this version or a later one is left alone, so nothing is downgraded.
      skipIf: &skipIf
        image: *image
        tolerations: *tolerations
        env: &env
          - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          - {name: KUBECONFIG, value: /var/lib/rancher/k3s/agent/kubelet.kubeconfig}
        command: [sh, -euc]
        args:
          - |
            want=$(/opt/k3s --version | awk 'NR == 1 {print $3}')
            have=$(chroot /host /usr/local/bin/k3s kubectl get node "$NODE" -o 'jsonpath={.status.nodeInfo.kubeletVersion}') || exit 126
            [ -n "$want" ] && [ -n "$have" ] || exit 126   # above 125 is a failure, and not an answer
            [ "$(printf '%s\n' "$want" "$have" | sort -V | tail -n 1)" = "$have" ]
      # Succeeds once the node reaches the API server and has reported the new version.
      verify: &verify
        image: *image
        tolerations: *tolerations
        env: *env
        timeout: 5m
        command: [sh, -euc]
        args:
          - |
            want=$(/opt/k3s --version | awk 'NR == 1 {print $3}')
            until have=$(chroot /host /usr/local/bin/k3s kubectl get node "$NODE" -o 'jsonpath={.status.nodeInfo.kubeletVersion}') &&
              [ "$have" = "${want:?}" ]; do
              echo "the node reports '$have', and not $want"
              sleep 5
            done

  - apiVersion: quorate.dev/v1alpha1
    kind: NodeRollout
    metadata: {name: k3s-agents}
    spec:
      nodeSelector:
        matchExpressions:
          - {key: node-role.kubernetes.io/control-plane, operator: DoesNotExist}
          - {key: node-role.kubernetes.io/etcd, operator: DoesNotExist}
      dependsOn: [{name: k3s-servers}]
      installer: *installer
      interrupt: {type: RestartServices, services: [k3s-agent]}
      skipIf: *skipIf
      verify: *verify
      drain: {timeout: 30m}
      canary: 1
