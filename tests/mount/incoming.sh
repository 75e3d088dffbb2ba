# shellcheck shell=bash
# Collecting with ordinary tools.
source "$ROOT/tests/runs.sh"

# copy_with TOOL TARGET
copy_with() {
	cp "$RUN" run.profraw
	case $1 in
	cp) cp run.profraw "$2" ;;
	cp-p) cp -p run.profraw "$2" ;;
	mv) mv run.profraw "$2" ;;
	cat) cat run.profraw >"$2" ;;
	append) cat run.profraw >>"$2" ;;
	dd) dd if=run.profraw of="$2" bs=100 conv=fsync status=none ;;
	tee) tee "$2" <run.profraw >/dev/null ;;
	install) install -m 444 run.profraw "$2" ;;
	rsync) rsync -a run.profraw "$2" ;;
	zcat) gzip -c run.profraw | zcat >"$2" ;;
	merge) profilefs merge -o "$2" run.profraw ;;
	esac
}

test_each_tool_counts_once_at_each_name() {
	need rsync
	mount_new
	local tool target count=0
	for tool in cp cp-p mv cat append dd tee install rsync zcat merge; do
		for target in merge incoming/any-name run.profraw; do
			echo "$tool to $target"
			copy_with $tool mnt/$target
			assert_runs $((++count))
		done
	done
	assert_eq "$(ls -A mnt/incoming)" ""
	assert_eq "$(profilefs unmount mnt)" "$count merged, 0 partial, 0 refused, 0 empty"
}

test_whole_directories() {
	need rsync
	mount_new
	mkdir -p runs/{a,b/deep}
	local path
	for path in a/x b/x b/deep/x; do
		cp "$RUN" runs/$path
	done
	cp runs/{a,b}/x mnt/incoming/
	assert_runs 2
	cp -r runs mnt/incoming/
	cp -a runs mnt/incoming/
	assert_runs 8
	tar -c runs | tar -x -C mnt/incoming
	assert_runs 11
	rsync -a runs/ mnt/incoming/synced
	assert_runs 14
	mv runs mnt/incoming/moved
	assert_runs 17
	assert_eq "$(find mnt/incoming -type f)" ""
	expect_failure "not empty" rmdir mnt/incoming/runs
	rm -r mnt/incoming/*
	assert_eq "$(ls -A mnt/incoming)" ""
	assert_eq "$(profilefs unmount mnt)" "17 merged, 0 partial, 0 refused, 0 empty"
}

test_a_name_exists_only_for_its_creator() {
	mount_new
	echo >mnt/incoming/mine
	[[ -f mnt/incoming/mine && ! -s mnt/incoming/mine ]] || fail "the creator does not see an empty file"
	expect_failure "No such file" stat mnt/incoming/mine
}

test_weights() {
	mount_new
	cp "$RUN" mnt/incoming/weight=3/
	assert_runs 3
	assert_eq "$(last_message)" "weight 3"
	mkdir -p mnt/incoming/weight=2/shard/weight=5
	cp "$RUN" mnt/incoming/weight=2/shard/weight=5/
	assert_runs 13
	expect_failure "Invalid argument" mkdir mnt/incoming/weight=0
	expect_failure "Invalid argument" cp "$RUN" mnt/incoming/weight=1.5
	assert_runs 13
}

test_a_refused_file_is_kept_whole_with_its_reason() {
	mount_one_run
	chmod 600 app.profdata
	head -c 300 "$RUN" >"cut short"
	expect_failure "Bad message" cp "cut short" mnt/incoming/
	assert_same app.profdata.rejected/*"cut short" "cut short"
	assert_contains "$(cat app.profdata.rejected/*.reason)" truncated
	assert_eq "$(stat -c %a app.profdata.rejected/*short)" 600
	assert_eq "$(tail -n 1 mnt/log | cut -f 2-4)" $'refused\tincoming/cut%20short\t300'
}

test_the_rejected_folder_stops_growing() {
	mount_one_run
	mkdir app.profdata.rejected
	truncate -s 2G app.profdata.rejected/old
	expect_failure "Invalid argument" cp "$INSTR/ir-22.profraw" mnt/incoming/
	assert_contains "$(last_message)" "not kept"
	assert_eq "$(ls app.profdata.rejected)" old
}

test_an_empty_name_is_logged_at_the_barrier() {
	mount_new
	cp /dev/null mnt/incoming/killed
	cp /dev/null mnt/incoming/late
	cp "$RUN" mnt/incoming/late
	assert_eq "$(statuses)" merged
	sync mnt/merge
	sync mnt/merge
	assert_eq "$(tail -n +2 mnt/log | cut -f 2,3)" $'merged\tincoming/late\nempty\tincoming/killed'
}

test_commit_saves_at_a_barrier() {
	mount_one_run --commit 1000
	cp "$RUN" mnt/incoming/
	expect_failure "Invalid argument" cp "$INSTR/ir-22.profraw" mnt/merge
	assert_runs 1
	assert_eq "$(value_of unsaved mnt/info)" 1
	sync mnt/merge
	assert_runs 2
	cp "$RUN" mnt/incoming/
	expect_failure "2 merged" profilefs unmount mnt
	assert_eq "$(entries_in app.profdata)" 30
}

test_syncing_the_top_directory_does_not_block_a_commit() {
	mount_one_run --commit 1000
	cat mnt/summary >/dev/null
	cp "$RUN" mnt/merge
	timeout 20 sync mnt mnt/merge
	assert_runs 2
}

has_runs() {
	[[ $(entries_in app.profdata) == $(($1 * 10)) ]]
}

test_commit_saves_in_time_and_after_fusermount() {
	mount_one_run --commit 1
	cp "$RUN" mnt/incoming/
	wait_until has_runs 2
	profilefs unmount mnt
	mount_profile app.profdata mnt --commit 1000
	cp "$RUN" mnt/incoming/
	fusermount3 -u mnt
	wait_until has_runs 3
}

peak_kilobytes() {
	awk '$1 == "VmHWM:" { print $2 }' "/proc/$DAEMON/status"
}

test_a_long_stream_is_folded_as_it_comes() {
	local i
	cp "$RUN" runs
	for ((i = 0; i < 14; i++)); do
		cat runs runs >twice
		mv twice runs
	done
	# Freed memory must be reused for the peak to mean anything.
	ASAN_OPTIONS=${ASAN_OPTIONS:-}:quarantine_size_mb=1 mount_in_foreground --create
	repeat() { for ((i = 0; i < $1; i++)); do cat runs; done; }
	repeat 15 | cat >mnt/merge
	local peak
	peak=$(peak_kilobytes)
	repeat 75 | cat >mnt/incoming/weight=2/stream
	assert_runs $((16384 * (15 + 2 * 75)))
	(($(peak_kilobytes) < peak * 2)) || fail "the peak grew from $peak to $(peak_kilobytes) kB"

	{ repeat 15 && head -c 300 "$RUN"; } >cut-short
	expect_failure "Bad message" cp cut-short mnt/merge
	assert_matches "$(last_message)" "^after the first [0-9]+ bytes: .*truncated"
	assert_runs $((16384 * (15 + 2 * 75)))
}
