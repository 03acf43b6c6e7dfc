# Installs NVIDIA's driver from Ubuntu's archive, reboots, and checks that the driver has loaded.
# Have GPU nodes register with the label below and the taint example.com/gpu-driver:NoSchedule.
# The operator removes that taint once the driver works.
# This does not install the container toolkit. With Secure Boot, the node must trust the key that DKMS signs with.
apiVersion: quorate.dev/v1alpha1
kind: NodeRollout
metadata: {name: gpu-driver}
spec:
  nodeSelector: {matchLabels: {nvidia.com/gpu.present: "true"}}
  startupTaints: [example.com/gpu-driver]
  config:
    branch: "580"   # any change to config also installs the branch's latest release
  configInterrupts: {"*": {type: Reboot}}
  interrupt: {type: Reboot}
  installer:
    image: busybox:1.37
    tolerations: [{key: nvidia.com/gpu, operator: Exists}]
    env:
      - {name: DEBIAN_FRONTEND, value: noninteractive}
      # Nothing may restart before the reboot.
      - {name: SYSTEMD_OFFLINE, value: "1"}
      - {name: NEEDRESTART_SUSPEND, value: "1"}
    command: [sh, -euc]
    args:
      - |
        branch=$(cat /quorate/config/branch)
        kernel=$(ls /host/boot | sed -n 's/^vmlinuz-//p' | sort -V | tail -n 1)   # the one that will boot
        node() { chroot /host "$@"; }
        driver() { node /usr/bin/dpkg --get-selections | awk '$1 ~ /nvidia.*-server/ && $2 ~ /^(install|hold)$/ {print $1}'; }

        node /usr/bin/dpkg --force-confdef --force-confold --configure -a   # in case a run was cut short
        node apt-get -o APT::Update::Error-Mode=any update
        driver | xargs -r chroot /host apt-mark unhold
        node apt-get -y --no-install-recommends -o DPkg::Lock::Timeout=600 \
          -o DPkg::Options::=--force-confdef -o DPkg::Options::=--force-confold \
          install "linux-headers-$kernel" "nvidia-headless-$branch-server-open" "nvidia-utils-$branch-server"
        # Routine patching would otherwise replace the libraries under the loaded module.
        driver | xargs -r chroot /host apt-mark hold
  drain:
    timeout: 1h
    # These DaemonSets use the driver, so their pods are evicted before it is replaced.
    # The pods must not tolerate the taint quorate.dev/draining, which keeps them off the node.
    daemonSets:
      - {namespace: kube-system, name: nvidia-device-plugin-daemonset}
      - {namespace: monitoring, name: dcgm-exporter}
  verify:
    image: busybox:1.37
    tolerations: [{key: nvidia.com/gpu, operator: Exists}]
    command: [sh, -euc]
    args:
      - |
        loaded=$(chroot /host nvidia-smi --query-gpu=driver_version --format=csv,noheader) || { echo "$loaded"; exit 1; }
        echo "loaded: $loaded"
        [ "${loaded%%.*}" = "$(cat /quorate/config/branch)" ]
  canary: 1
