apiVersion: quorate.dev/v1alpha1
kind: NodeRollout
metadata: {name: kernel, annotations: {example.test/ticket: CANARYticket}}
spec:
  nodeSelector: {}
  installer: {image: example.test/installer:v1, command: [enrol, CANARYcommand], env: [{name: SUBSCRIPTION, value: CANARYsubscription}]}
  verify: {image: example.test/installer:v1, args: [CANARYverify]}
  config: {registry: CANARYregistry}
  interrupt: {type: Reboot}
  drain: {force: true}
