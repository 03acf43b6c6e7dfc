# Keeps Debian and Ubuntu nodes patched. The rollout "packages" upgrades packages daily, without a drain.
# The rollout "reboot" reboots each node that needs a reboot, once "packages" has finished on that node.
# Turn unattended-upgrades off, and `apt-mark hold` the packages that must not be upgraded, such as the kubelet.
apiVersion: quorate.dev/v1alpha1
kind: NodeRollout
metadata: {name: packages}
spec:
  nodeSelector: {matchLabels: {kubernetes.io/os: linux}}
  repeatInterval: 24h
  canary: 1
  installer:
    image: busybox:1.37
    env:
      - {name: DEBIAN_FRONTEND, value: noninteractive}
      # The node is in service, so neither a package nor needrestart may restart anything on it.
      - {name: SYSTEMD_OFFLINE, value: "1"}
      - {name: NEEDRESTART_SUSPEND, value: "1"}
    command: [chroot, /host, /bin/sh, -euc]
    args:
      - |
        dpkg --force-confdef --force-confold --configure -a   # in case a run was cut short
        apt-get -o APT::Update::Error-Mode=any update
        apt-get -y --with-new-pkgs -o DPkg::Lock::Timeout=600 \
          -o DPkg::Options::=--force-confdef -o DPkg::Options::=--force-confold upgrade

        # Few packages ask for a reboot themselves. Ask for one if a kernel has arrived
        # since the boot, or a process still runs code that has been replaced.
        booted=$(sed -n 's/^btime //p' /proc/stat)
        if find /boot -name 'vmlinuz*' -newerct "@$booted" | grep -q . ||
          grep -qsE ' r-xp .* /(usr|lib|bin|sbin).* \(deleted\)$' /proc/[0-9]*/maps; then
          touch /run/reboot-required
        fi
---
apiVersion: quorate.dev/v1alpha1
kind: NodeRollout
metadata: {name: reboot}
spec:
  nodeSelector: {matchLabels: {kubernetes.io/os: linux}}
  repeatInterval: 1h
  dependsOn: [{name: packages, scope: SameNode}]
  skipIf:
    image: busybox:1.37
    command: [test, "!", -e, /host/run/reboot-required]
  interrupt: {type: Reboot}
  drain: {timeout: 30m}
  canary: 1
  # windows: [{days: [Sat], start: "02:00", end: "06:00", timeZone: Europe/Berlin}]
