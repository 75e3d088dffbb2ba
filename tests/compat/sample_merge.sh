# shellcheck shell=bash
# `profilefs merge` on sample profiles, judged by llvm-profdata.

SAMPLES=$DATA/sample

llvm_text() {
	"$LLVM_PROFDATA" merge --sample --text "$@" -o - 2>llvm.log
}

our_text() {
	profilefs merge --text "$@" -o - 2>our.log
}

test_plain_output_is_the_same_byte_for_byte() {
	need_llvm 19
	local inputs=("$SAMPLES"/{plain.txt,plain.raw,plain-split.ext,plain-zlib.ext,spin-704.gcov})
	local format
	for format in --text --binary --extbinary '--extbinary --use-md5'; do
		# shellcheck disable=SC2206 # A format may be two flags.
		local arguments=(--sample $format "${inputs[@]}" "--weighted-input=7,$SAMPLES/plain.ext")
		profilefs merge "${arguments[@]}" -o ours
		"$LLVM_PROFDATA" merge "${arguments[@]}" -o theirs
		cmp ours theirs
	done
}

check_round_trips() {
	local name flags
	for name in plain contexts probes; do
		for flags in --sparse=false --compress-all-sections --use-md5; do
			profilefs merge "$flags" "$SAMPLES/$name".{txt,ext} -o ours
			"$LLVM_PROFDATA" merge --sample --extbinary "$flags" "$SAMPLES/$name".txt{,} -o theirs
			assert_same <(llvm_text ours) <(llvm_text theirs)
			assert_eq "$(our_text theirs)" "$(our_text ours)"
			assert_matches "$(our_text ours)" ':(18000|1800|2000):'
		done
	done
}

test_each_release_and_we_read_each_other() {
	for_each_llvm 14 check_round_trips
}

test_summaries_and_section_flags_agree() {
	need_llvm 19
	local name
	for name in plain contexts probes; do
		profilefs merge "$SAMPLES/$name.txt" -o ours
		assert_eq "$(show_header ours)" "$(show_header "$SAMPLES/$name.ext")"
	done
}

show_header() {
	"$LLVM_PROFDATA" show --sample --show-sec-info-only "$1"
	"$LLVM_PROFDATA" show --sample --detailed-summary "$1" | grep -A 30 '^Total functions'
}

test_vtable_types_reach_llvm_22() {
	need_llvm 22
	profilefs merge "$SAMPLES"/vtables.{txt,ext} -o ours
	llvm_text "$SAMPLES"/vtables.ext{,} >expected
	assert_contains "$(cat expected)" 'vtables _ZTV6Circle:120'
	assert_same <(llvm_text ours) expected
	expect_status 0 'for LLVM 19 leaves out vtable types (counts: 4)' \
		profilefs merge --llvm 19 ours -o older
}

test_llvm_reads_our_gcov_704() {
	need_llvm 14
	profilefs merge "$SAMPLES"/spin-{704,1,2-mislabelled}.gcov --gcov-version 704 -o ours
	assert_contains "$(llvm_text ours)" 'step:'
	assert_eq "$(llvm_text ours)" "$(our_text ours)"
}

test_autofdo_reads_our_gcov_1() {
	need dump_gcov
	profilefs merge "$SAMPLES/plain.txt" "$SAMPLES/plain.txt" --gcov-version 1 -o ours
	dump_gcov -gcov_version=1 ours >dump 2>&1
	assert_matches "$(cat dump)" '2: 2400 +parse:1400 +emit:600 +only_called:400'
}

test_hashed_and_named_inputs_merge_by_name() {
	local first second
	printf 'spin:900:10\n 1: 500\n 2: 400 leaf:400\n' >named
	printf 'spin:90:1\n 1: 50\n 2: 40 leaf:40\n' | profilefs merge --use-md5 - -o hashed
	for first in named hashed; do
		[[ $first == named ]] && second=hashed || second=named
		profilefs merge -o sum "$first" "$second"
		assert_eq "$(our_text sum)" $'spin:990:11\n 1: 550\n 2: 440 leaf:440'
	done
	expect_failure 'known only by the MD5' profilefs merge --gcc hashed -o out
}

test_the_symbol_list_survives() {
	need_llvm 14
	profilefs merge -o sum "$SAMPLES"/plain{-md5,-flags,}.ext
	assert_contains "$("$LLVM_PROFDATA" show --sample --show-prof-sym-list sum)" cold_symbol
	expect_status 0 'text leaves out the symbol list (symbols: 3)' profilefs merge --text sum -o out
}

test_samples_and_counters_refuse_each_other() {
	printf ':ir\nmain\n1\n1\n5\n' >counters
	expect_failure 'a sample profile cannot be merged into' \
		profilefs merge -o out counters "$SAMPLES/plain.ext"
	expect_failure 'cannot be merged into a sample profile' \
		profilefs merge -o out "$SAMPLES/plain.ext" counters
}
