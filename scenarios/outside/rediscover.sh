#!/usr/bin/env bash
# Fuzzes the releases in known.txt, and prints how soon each known bug is found.
# It exits 1 unless each is found in the release that has it, and not in the one without.
#
# usage: rediscover.sh QUORATE WORK OUT [OPERATOR...]
set -euo pipefail

here=$(dirname "$0") quorate=$1 work=$2 out=$3
shift 3
declare -A searched

search() {
	local release=$1 status=0
	[[ -z ${searched[$release]:-} ]] || return 0
	searched[$release]=1
	mkdir -p "$out"
	"$here/run.sh" "$quorate" "$work" "$release" fuzz "$here/${release%@*}/use" \
		--seed "${SEED:-1}" --time "${FUZZ_TIME:-10m}" --workers "${WORKERS:-0}" --out "$out/$release" >"$out/$release.log" 2>&1 </dev/null || status=$?
	# A search that never ran would read like one that found nothing.
	grep -q ' Report: ' "$out/$release.log" || {
		echo "The search of $release ended with status $status; see $out/$release.log" >&2
		exit 3
	}
}

# finding prints when a release's first finding that matches a pattern was made, if there is one.
finding() {
	PATTERN=$2 awk '
		/^found in run / { after[$4 + 0] = $6 }
		/^[A-Z]+ / { run = /^FAIL / ? $NF + 0 : 0 }
		run && $0 ~ ENVIRON["PATTERN"] { sub(/:$/, "", after[run]); print "run " run ", after " after[run]; exit }' "$out/$1.log"
}

status=0
echo '| Report | Has it | Found in | Lacks it | Found there |'
echo '|---|---|---|---|---|'
while read -r operator report has lacks pattern; do
	if [[ $operator == '#'* ]] || [[ $# -gt 0 && " $* " != *" $operator "* ]]; then
		continue
	fi
	search "$operator@$has"
	search "$operator@$lacks"
	found=$(finding "$operator@$has" "$pattern") wrongly=$(finding "$operator@$lacks" "$pattern")
	[[ -n $found && -z $wrongly ]] || status=1
	echo "| $operator $report | $has | ${found:-not found} | $lacks | ${wrongly:-no} |"
done <"$here/known.txt"
exit $status
