# shellcheck shell=bash
# Raw profiles that have only counters, and leave their records in the binary.
# shellcheck source=tests/compat/instr_lib.sh
source "$ROOT/tests/compat/instr_lib.sh"

debug_info_flags() {
	if ((LLVM < 18)); then
		echo -g -mllvm -debug-info-correlate -mllvm -disable-vp
	else
		echo -g -mllvm -profile-correlate=debug-info -mllvm -disable-vp
	fi
}

# correlate OPTION_OF_LLVM_PROFDATA FLAG...
correlate() {
	"$CLANG" -Wl,--build-id "${@:2}" "$PROGRAMS/branches.c" -o program
	run_twice
	merge_both raw "$1=program"
	assert_same_content
	assert_contains "$(profilefs ls raw/1.profraw --profiled-binary program functions)" main
}

by_debug_info() {
	local flags
	read -ra flags < <(debug_info_flags)
	correlate --debug-info -fprofile-generate "${flags[@]}" "$@"
}

test_debug_info_correlation() {
	for_each_llvm 14 by_debug_info
}

test_debug_info_correlation_with_dwarf_4_and_optimization() {
	need_llvm 14
	by_debug_info -gdwarf-4 -O2 -no-pie
}

test_debug_info_correlation_of_single_byte_counters() {
	need_llvm 19
	by_debug_info -mllvm -pgo-function-entry-coverage
}

test_an_inline_function_of_two_units_counts_once() {
	need_llvm 14
	local flags shared='__attribute__((noinline)) inline int twice(int n) { return 2 * n; }'
	read -ra flags < <(debug_info_flags)
	echo "$shared int other() { return twice(0); }" >other.cpp
	echo "$shared int other(); int main() { return twice(other()); }" >main.cpp
	"$CLANGXX" -fprofile-generate "${flags[@]}" main.cpp other.cpp -o program
	LLVM_PROFILE_FILE=run ./program
	assert_eq "$(profilefs cat run --profiled-binary program functions/_Z5twicei/counters)" 2
}

test_binary_correlation() {
	for_each_llvm 18 correlate --binary-file -fprofile-generate \
		-mllvm -profile-correlate=binary -mllvm -disable-vp
}

test_binary_correlation_with_coverage_and_bitmaps() {
	need_llvm 19
	local flags=(-fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc)
	"$CLANG" "${flags[@]}" "$PROGRAMS/branches.c" -o program
	run_twice
	"$LLVM_PROFDATA" merge raw -o theirs
	"$CLANG" "${flags[@]}" -mllvm -profile-correlate=binary "$PROGRAMS/branches.c" -o program
	run_twice
	profilefs merge raw -o ours --profiled-binary program
	assert_same_output "# Bitmap Byte Values" "$LLVM_PROFDATA" merge --text profile -o -
}

test_a_missing_or_wrong_binary_is_refused() {
	need_llvm 18
	local flags=(-fprofile-generate -mllvm -profile-correlate=binary -mllvm -disable-vp) id
	echo 'int main(void) { return 0; }' >other.c
	"$CLANG" "${flags[@]}" -Wl,--build-id other.c -o other
	"$CLANG" "${flags[@]}" -Wl,--build-id "$PROGRAMS/branches.c" -o program
	run_twice
	id=$(readelf -n program | sed -n 's/.*Build ID: //p')
	expect_failure "build id $id; pass that with --profiled-binary" profilefs merge raw -o out
	expect_failure "build id $id, but" profilefs merge raw -o out --profiled-binary other
	objcopy -R __llvm_covdata program stripped
	expect_failure "unstripped" profilefs merge raw -o out --profiled-binary stripped

	"$CLANG" "${flags[@]}" -Wl,--build-id=none "$PROGRAMS/branches.c" -o program
	run_twice
	expect_failure "bytes of counters" profilefs merge raw -o out --profiled-binary other
	merge_both raw --binary-file=program
	assert_same_content
}
