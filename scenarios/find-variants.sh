#!/usr/bin/env bash
# Fuzzes each known-bad variant on one core until it fails, from several seeds,
# replays each reproducer in a new process, and prints a table of the searches.
# It exits 1 unless every search succeeds within LIMIT seconds of CPU.
#
# usage: find-variants.sh QUORATE OUT [VARIANT...]
set -euo pipefail
export LC_ALL=C

quorate=$1 out=$2
shift 2
seeds=${SEEDS:-1 2 3 4 5} limit=${LIMIT:-20}
variants=${*:-$("$quorate" list | awk 'found && $1 != "core" {print $1} $1 == "CONTROLLER" {found = 1}')}

median() { printf '%s\n' "$@" | sort -n | awk '{v[NR] = $1} END {print v[int(NR / 2) + 1]}'; }
most() { printf '%s\n' "$@" | sort -n | tail -n 1; }

status=0 all_steps=()
echo '| Variant | Caught by | Median runs | Most runs | Most CPU seconds | Median steps |'
echo '|---|---|--:|--:|--:|--:|'
for variant in $variants; do
	runs=() seconds=() steps=() invariants=()
	for seed in $seeds; do
		dir=$out/$variant-$seed
		mkdir -p "$dir"
		# The limit on wall time is loose, since it is CPU that is judged.
		TIMEFORMAT='%U %S'
		cpu=$({ time "$quorate" fuzz --controller "$variant" --seed "$seed" --workers 1 --fail-fast \
			--time "$((limit * 3))s" --out "$dir" >"$dir/log" 2>&1 || true; } 2>&1 | awk '{printf "%.1f", $1 + $2}')
		found=$(sed -nE 's/^found in run ([0-9]+), after [^:]*: ([A-Za-z]+).*/\1 \2/p' "$dir/log" | head -n 1)
		reproducer=$(sed -nE 's/^ *reproducer: (.*) \(steps: ([0-9]+)\)$/\2 \1/p' "$dir/log" | head -n 1)
		if [[ -z $found || -z $reproducer ]]; then
			echo "$variant was not found from seed $seed; see $dir/log" >&2
			status=1
			continue
		fi
		if ((${cpu%.*} >= limit)); then
			echo "$variant took $cpu s of CPU from seed $seed" >&2
			status=1
		fi
		# A failure that core has too says nothing about the variant.
		if ! "$quorate" run "${reproducer#* }" --controller core --out "$dir/core" >>"$dir/log" 2>&1 && (($(grep -c '"verdict": *"fail"' "$dir/core/results.json") > 0)); then
			echo "core fails ${reproducer#* } as well" >&2
			status=1
		fi
		replayed=0
		"$quorate" replay "${reproducer#* }" --out "$dir/replay" >>"$dir/log" 2>&1 || replayed=$?
		if ((replayed != 1)); then
			echo "${reproducer#* } did not fail again" >&2
			status=1
		fi
		runs+=("${found% *}") invariants+=("${found#* }") seconds+=("$cpu") steps+=("${reproducer%% *}")
	done
	((${#runs[@]} > 0)) || continue
	all_steps+=("${steps[@]}")
	by=$(printf '%s\n' "${invariants[@]}" | sort -u | paste -sd, - | sed 's/,/, /g')
	echo "| \`$variant\` | $by | $(median "${runs[@]}") | $(most "${runs[@]}") | $(most "${seconds[@]}") | $(median "${steps[@]}") |"
done
echo
echo "The median of all ${#all_steps[@]} reproducers has $(median "${all_steps[@]}") steps."
exit $status
