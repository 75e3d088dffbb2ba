# shellcheck shell=bash
# What the instr_*.sh tests share. They merge the same runs into `ours` and, with the compiler's
# own llvm-profdata, into `theirs`.

PROGRAMS=$DATA/programs

# Runs ./program twice, into raw/.
run_twice() {
	LLVM_PROFILE_FILE=raw/1.profraw ./program 700 >/dev/null
	LLVM_PROFILE_FILE=raw/2.profraw ./program again 300 >/dev/null
}

# merge_both ARGUMENT...
merge_both() {
	profilefs merge -o ours "$@"
	"$LLVM_PROFDATA" merge -o theirs "$@"
}

# profile_branches FLAG...: builds branches.c, runs it and merges the runs.
profile_branches() {
	"$CLANG" "$@" "$PROGRAMS/branches.c" -o program
	run_twice
	merge_both raw
}

# assert_same_output EXPECTED_PART COMMAND...: the command reads ./profile, which is first the one
# merge and then the other. The part shows that the profile had an effect.
assert_same_output() {
	local merge
	for merge in theirs ours; do
		cp "$merge" profile
		"${@:2}" >"$merge.out" 2>&1 || fail "with $merge: $(<"$merge.out")"
	done
	assert_same theirs.out ours.out
	grep -qF -- "$1" ours.out || fail "expected '$1' from: ${*:2}"
}

assert_same_content() {
	assert_same_output "# Counter Values" "$LLVM_PROFDATA" merge --text "$@" profile -o -
	assert_same_output "Detailed summary" "$LLVM_PROFDATA" show --detailed-summary profile
}

# emit_ir FLAG...: fails on any sign that the profile does not fit.
emit_ir() {
	"$CLANG" -O2 -S -emit-llvm -o - -Werror -Wprofile-instr-{missing,out-of-date,unprofiled} "$@"
}

# with_rustc FUNCTION: calls it if rustc is installed, and the LLVM tools of the same release.
with_rustc() {
	local release
	release=$(rustc -vV 2>/dev/null | sed -n 's/^LLVM version: \([0-9]*\).*/\1/p') || return 0
	[[ " ${LLVMS[*]} " == *" $release "* ]] || return 0
	local LLVMS=("$release")
	for_each_llvm "$release" "$1"
}
