# shellcheck shell=bash
# The tree gives the figures that llvm-profdata shows.

# shellcheck source=tests/compat/instr_lib.sh
source "$ROOT/tests/compat/instr_lib.sh"

CUTOFFS=10000,$(seq -s, 100000 100000 900000),950000,990000,999000,999900,999990,999999

# shown LABEL
shown() {
	sed -n "s/^$1: //p" shown
}

check_summary() {
	profile_branches -O1 "$1"
	"$LLVM_PROFDATA" show --detailed-summary --detailed-summary-cutoffs="$CUTOFFS" theirs >shown
	profilefs cat ours summary >figures
	assert_eq "$(value_of functions figures)" "$(shown "Total functions")"
	assert_eq "$(value_of counters figures)" "$(shown "Total number of blocks")"
	assert_eq "$(value_of total figures)" "$(shown "Total count")"
	assert_eq "$(value_of max_entry figures)" "$(shown "Maximum function count")"
	assert_eq "$(value_of max_internal figures)" "$(shown "Maximum internal block count")"
	# The table has the stored thresholds, which clang uses. `show` computes its own, and before
	# 22 they differ, because LLVM stores a summary of only some front-end functions.
	[[ $1 == -fprofile-generate ]] || ((LLVM >= 22)) || return 0
	assert_same <(profilefs cat ours tables/cutoffs.tsv | awk 'NR > 1 { print $3, $2 }') \
		<(sed -n 's/^\([0-9]*\) blocks .*with count >= \([0-9]*\) .*/\1 \2/p' shown)
}

test_summary_and_cutoffs() {
	for_each_llvm 14 check_summary -fprofile-instr-generate
	for_each_llvm 14 check_summary -fprofile-generate
}

check_temporal_traces() {
	profile_branches -O1 -fprofile-generate -mllvm -pgo-temporal-instrumentation
	assert_same_content
	assert_same_output "samples=2 seen=2" "$LLVM_PROFDATA" show --temporal-profile-traces profile
	assert_same_output large2 "$LLVM_PROFDATA" order profile
}

test_temporal_traces() {
	for_each_llvm 19 check_temporal_traces
}

check_text() {
	profile_branches -O2 -fprofile-generate
	merge_both --text raw
	assert_same theirs ours
}

test_text_is_written_byte_for_byte() {
	for_each_llvm 14 check_text
}
