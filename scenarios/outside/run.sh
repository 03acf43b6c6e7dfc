#!/usr/bin/env bash
# Builds a release of someone else's operator from its Go module, and runs a quorate command on it.
#
# usage: run.sh QUORATE WORK OPERATOR@VERSION COMMAND [ARGUMENT...]
set -euo pipefail

quorate=$1 work=$2 release=$3
shift 3
description=$(dirname "$0")/${release%@*}/quorate.yaml
module=$work/$release

if [[ ! -f $module/go.sum ]]; then
	package=$(sed -nE 's/.* go: ([^ }]+).*/\1/p' "$description")
	rm -rf "$module" && mkdir -p "$module"
	(cd "$module" && go mod init example.com/outside && go get -tool "$package@${release#*@}") 2>"$module.log" || {
		rm -rf "$module"
		tail -n 3 "$module.log" >&2
		exit 3
	}
fi
cp "$description" "$module"
exec "$quorate" "$@" --operator "$module"
