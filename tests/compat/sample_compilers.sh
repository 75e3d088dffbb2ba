# shellcheck shell=bash
# Compilers take their counts from what we merged. They exit with 0 whether or not they did, so
# these tests look for the counts, which neither input has by itself.

HOT=$DATA/programs/hot.c

# hot_profile CALLS TAKEN: a profile of hot.c in which the `if` was taken that often.
hot_profile() {
	local calls=$1 taken=$2 other=$(($1 - $2))
	printf 'hot:%d:%d\n' $((5 * calls)) "$calls"
	printf ' %d: %d\n' 0 "$calls" 1 "$calls" 2 "$calls" 3 "$taken" 6 "$calls"
	printf ' 5: inl:%d\n  1: %d\n' "$other" "$other"
}

merge_halves() {
	hot_profile 400 380 >a.txt
	hot_profile 300 260 >b.txt
	profilefs merge "$@" a.txt --weighted-input=2,b.txt -o merged
}

clang_ir() {
	"$CLANG" -O2 -gline-tables-only -fprofile-sample-use=merged -S -emit-llvm "$@" "$HOT" -o -
}

# Releases before 22 add one to each count.
assert_clang_counts() {
	assert_matches "$1" '"branch_weights", i32 90[01], i32 10[01]'
	assert_matches "$1" '"function_entry_count", i64 100[01]'
}

check_clang() {
	local flag
	for flag in --text --binary --extbinary --use-md5 --compress-all-sections --llvm=13 \
		--gcov-version=704; do
		merge_halves "$flag"
		assert_clang_counts "$(clang_ir)"
	done
}

test_clang_takes_counts_from_every_format() {
	for_each_llvm 14 check_clang
}

test_clang_takes_counts_from_contexts() {
	need_llvm 22
	printf '[hot]:2450:500\n 1: 500\n 2: 500\n 3: 450\n 6: 500\n[hot:5 @ inl]:50:50\n 1: 50\n' >half
	profilefs merge half half -o merged
	assert_clang_counts "$(clang_ir)"
}

test_clang_matches_our_probe_checksums() {
	need_llvm 22
	local probes=(-fpseudo-probe-for-profiling -mllvm -salvage-stale-profile=0) checksum
	checksum=$("$CLANG" -O2 "${probes[@]}" -S -emit-llvm "$HOT" -o - |
		sed -n 's/.*, i64 \([0-9]*\), !"hot"}/\1/p')
	printf 'hot:1500:500\n 1: 500\n !CFGChecksum: %s\n' "$checksum" >half
	printf 'hot:7:7\n 1: 7\n !CFGChecksum: 1\n' >stale
	profilefs merge half stale half -o merged
	assert_contains "$(clang_ir "${probes[@]}")" '"function_entry_count", i64 1000'
	profilefs merge stale -o merged
	assert_contains "$(clang_ir "${probes[@]}")" '"function_entry_count", i64 -1'
}

test_gcc_12_takes_counts_from_gcov_2() {
	need gcc-12
	local count
	merge_halves --gcc
	gcc-12 -O2 -g -fauto-profile=merged -fdump-ipa-afdo-blocks-details=dump -c "$HOT"
	for count in 1000 900 100; do
		grep -q "basic block.* count $count (auto FDO)" dump || fail "no block has count $count"
	done
}
