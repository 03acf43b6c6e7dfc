# Reboots the nodes that need a reboot, but starts no node while an alert is firing or Prometheus gives no clear answer.
# `kubectl quorate status gated-reboot` names the firing alerts. You can copy the gate into any rollout.
# BusyBox's wget checks no certificate, so use an image with curl for HTTPS.
apiVersion: quorate.dev/v1alpha1
kind: NodeRollout
metadata: {name: gated-reboot}
spec:
  nodeSelector: {matchLabels: {kubernetes.io/os: linux}}
  repeatInterval: 1h
  skipIf:
    image: busybox:1.37
    command: [test, "!", -e, /host/run/reboot-required]
  interrupt: {type: Reboot}
  gate:
    image: busybox:1.37
    timeout: 2m
    env:
      - {name: PROMETHEUS_URL, value: "http://prometheus-operated.monitoring.svc:9090"}
      # Alerts whose whole name matches this regular expression are ignored.
      # Include alerts that always fire, and alerts that only a reboot can end.
      - {name: IGNORE, value: "Watchdog|InfoInhibitor|RebootRequired|Quorate.*"}
    command: [sh, -euc]
    args:
      - |
        closed() { echo "$1" | tee /dev/termination-log; exit 1; }

        query='count by (alertname) (ALERTS{alertstate="firing", alertname!~`'${IGNORE-}'`})'
        encoded=$(printf %s "$query" | od -An -v -tx1 | tr -d '\n' | tr ' ' %)
        answer=$(wget -q -O - "${PROMETHEUS_URL%/}/api/v1/query?timeout=30s&query=$encoded" 2>&1) ||
          closed "Prometheus could not be asked: $(echo "$answer" | sed 's|//[^/]*@|//|' | tail -n 1)"

        firing=$(echo "$answer" | grep -o '"alertname":"[^"]*' | cut -d '"' -f 4 | sort | tr '\n' ' ')
        [ -z "$firing" ] || closed "alerts are firing: ${firing% }"
        case $answer in
          *'"warnings":'*) closed "Prometheus's answer may be incomplete" ;;
          '{"status":"success"'*'"result":[]'*) ;;
          *) closed "the answer is not Prometheus's" ;;
        esac
