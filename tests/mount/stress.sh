# shellcheck shell=bash
# Many writers beside readers. CI also runs this under ThreadSanitizer.
# timeout: 300
source "$ROOT/tests/runs.sh"

NUM_WRITERS=64
NUM_ROUNDS=5

# Every count in one version of a file is the same, so a torn file has two.
read_until_done() {
	local table
	until [[ -e finished ]]; do
		grep -r --include=counters '' mnt/functions |
			awk -F : '$1 in seen && seen[$1] != $2 { exit 1 } { seen[$1] = $2 }'
		table=$(tail -n +2 mnt/tables/functions.tsv | cut -f 5 | sort -u)
		assert_matches "$table" '^[0-9]+ [0-9]+$'
		cat mnt/log mnt/info mnt/summary >/dev/null
		ls mnt/hot >/dev/null
		echo >>passes
	done
}

# write_rounds NUMBER SHOWS_AT_ONCE
write_rounds() {
	local round before after targets=(merge incoming/same "incoming/own-$1" top.profraw)
	for ((round = 0; round < NUM_ROUNDS; round++)); do
		read -r before <"mnt/functions/function_$1/counters"
		cp input "mnt/${targets[($1 + round) % 4]}"
		read -r after <"mnt/functions/function_$1/counters"
		((after > before || !$2)) || fail "writer $1 did not see its own merge"
	done
}

# stress COMMIT_SECONDS
stress() {
	many_functions 300 1 >input
	profilefs merge -o app.profdata input
	mount_in_foreground --commit "$1"
	local readers=() writers=() i
	for ((i = 0; i < 3; i++)); do
		read_until_done &
		readers+=($!)
	done
	for ((i = 0; i < NUM_WRITERS; i++)); do
		write_rounds $i $(($1 == 0)) &
		writers+=($!)
	done
	for i in "${writers[@]}"; do wait "$i"; done
	touch finished
	for i in "${readers[@]}"; do wait "$i"; done
	local total=$((NUM_WRITERS * NUM_ROUNDS))
	sync mnt/merge
	assert_eq "$(cat mnt/functions/*/counters | sort -u)" $((total + 1))
	assert_eq "$(profilefs unmount mnt)" "$total merged, 0 partial, 0 refused, 0 empty"
	assert_eq "$(entries_in app.profdata function_299)" $((total + 1))
	wait "$DAEMON"
}

test_64_writers_beside_readers() {
	stress 0
}

test_64_writers_with_deferred_commits() {
	stress 1
}

test_readers_are_served_while_a_merge_is_stuck() {
	need flock
	mount_one_run
	# The temporary file is the output's lock.
	exec 3>.app.profdata.profilefs-tmp
	flock 3
	cp "$RUN" mnt/merge 3>&- &
	sleep 0.2
	grep -r '' mnt >/dev/null
	assert_runs 1
	kill -0 $!
	exec 3>&-
	wait $!
	assert_runs 2
}
