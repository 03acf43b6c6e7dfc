# Sets each key of config as a sysctl, now and at every boot. No node is cordoned or drained.
# Edit config to roll out new values. A key that is removed keeps its value until the node reboots.
apiVersion: quorate.dev/v1alpha1
kind: NodeRollout
metadata: {name: sysctl}
spec:
  nodeSelector: {matchLabels: {kubernetes.io/os: linux}}
  config:
    fs.inotify.max_user_instances: "8192"
    vm.max_map_count: "1048576"
  installer:
    image: busybox:1.37
    # Keys such as kernel.shmmax belong to an IPC namespace, and the pod has its own. nsenter enters the node's.
    command: [nsenter, -t, "1", -i, --, sh, -euc]
    args:
      - |
        cd /quorate/config
        file=/host/etc/sysctl.d/99-zz-quorate.conf
        : > $file.new
        for key in $(ls); do
          sysctl -w "$key=$(cat "$key")"
          echo "$key = $(cat "$key")" >> $file.new
        done
        mv $file.new $file   # only once the kernel has taken every value
  canary: 1
  soak: 1m
