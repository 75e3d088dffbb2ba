# shellcheck shell=bash
# llvm-cov reports the same from our merge as from that of its own llvm-profdata.

# shellcheck source=tests/compat/instr_lib.sh
source "$ROOT/tests/compat/instr_lib.sh"

readonly COVERAGE=(-fprofile-instr-generate -fcoverage-mapping)

# assert_same_coverage EXPECTED_PART [FLAG...]
assert_same_coverage() {
	assert_same_output '"covered"' "$LLVM_COV" export -instr-profile=profile program
	assert_same_output "$1" "$LLVM_COV" show -instr-profile=profile program "${@:2}"
}

check_lines_and_branches() {
	profile_branches "${COVERAGE[@]}"
	assert_same_coverage "[True: 500, False: 500]" --show-branches=count
	merge_both -sparse raw
	assert_same_content
	assert_same_coverage "[True: 500, False: 500]" --show-branches=count
}

check_rust() {
	rustc -Cinstrument-coverage "$PROGRAMS/collatz.rs" -o program
	run_twice
	merge_both -sparse raw
	assert_same_content
	assert_same_coverage "1.00k|fn steps"
}

test_lines_and_branches() {
	for_each_llvm 14 check_lines_and_branches
	with_rustc check_rust
}

# Neither run alone covers every condition of decision(), so the bitmaps have to be joined.
check_mcdc() {
	profile_branches "${COVERAGE[@]}" -fcoverage-mcdc
	assert_same_content
	assert_same_coverage "MC/DC Coverage for Decision: 100.00%" --show-mcdc --name=decision
}

test_mcdc() {
	for_each_llvm 19 check_mcdc
}

check_single_bytes() {
	profile_branches "${COVERAGE[@]}" -mllvm -enable-single-byte-coverage
	assert_same_content
	assert_same_coverage "0|	return x > 0"
}

covered_functions() {
	"$LLVM_PROFDATA" show --covered profile | sort
}

check_ir_coverage() {
	profile_branches -O1 -fprofile-generate -mllvm "$1"
	assert_same_content
	assert_same_output large2 covered_functions
}

test_single_byte_coverage() {
	for_each_llvm 14 check_ir_coverage -pgo-function-entry-coverage
	for_each_llvm 19 check_ir_coverage -pgo-block-coverage
	for_each_llvm 19 check_single_bytes
}

check_shared_library() {
	echo 'int small(int); int main(void) { return small(40) + small(41) < 0; }' >main.c
	"$CLANG" "${COVERAGE[@]}" -shared -fPIC -Dmain=unused "$PROGRAMS/branches.c" -o libbranches.so
	"$CLANG" "${COVERAGE[@]}" main.c "$PWD/libbranches.so" -o program
	run_twice
	merge_both raw
	assert_same_content
	assert_same_coverage "4|	return x % 3" -object libbranches.so
	# The raw files of 14 to 17 look alike, and the version that 14 reads has no binary ids.
	if ((LLVM >= 18)); then
		assert_same_output "Binary IDs" "$LLVM_PROFDATA" show --binary-ids profile
	fi
}

test_a_shared_library_in_the_same_file() {
	for_each_llvm 14 check_shared_library
}

check_continuous_mode() {
	"$CLANG" "${COVERAGE[@]}" -mllvm -runtime-counter-relocation "$PROGRAMS/branches.c" -o program
	LLVM_PROFILE_FILE=raw/%c1.profraw ./program 700 >/dev/null
	LLVM_PROFILE_FILE=raw/%c2.profraw ./program 300 >/dev/null
	merge_both raw
	assert_same_content
	assert_same_coverage "[True: 500, False: 500]" --show-branches=count
}

test_continuous_mode() {
	for_each_llvm 14 check_continuous_mode
}
