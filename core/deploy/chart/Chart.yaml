apiVersion: v2
name: quorate
description: Rolls changes across nodes without costing a quorum
type: application
# `make chart` sets both versions.
version: 0.0.0-dev
appVersion: dev
# The uninstall hook has a pod failure policy.
kubeVersion: ">=1.26.0-0"
