# shellcheck shell=bash
# Timing, and the printing of a row. A measurement is "MICROSECONDS KIB".

die() {
	echo "bench: $*" >&2
	exit 1
}

# clock COMMAND...: sets ELAPSED and, for a program, PEAK. The command prints to ./printed.
clock() {
	local start=${EPOCHREALTIME/./}
	if declare -F "$1" >/dev/null; then
		"$@" >printed
	else
		/usr/bin/time -f %M -o peak "$@" >printed 2>messages || die "$NAME: $*: $(<messages)"
	fi
	ELAPSED=$((${EPOCHREALTIME/./} - start))
	declare -F "$1" >/dev/null || PEAK=$(<peak)
}

# mount_tree PROFILE [OPTION...]
mount_tree() {
	profilefs "$1" "$MNT" "${@:2}"
}

# Sets PEAK to that of the mount's process.
unmount_tree() {
	PEAK=$(awk '/^VmHWM/ { print $2 }' "/proc/$(pgrep -nf "^profilefs .* $MNT")/status")
	profilefs unmount "$MNT" &>unmounted || die "$(<unmounted)"
}

# best ATTEMPT...: prints the fastest measurement of an attempt, which is a command that calls
# clock. Slow attempts vary little, so none starts after PATIENCE seconds.
best() {
	local attempt deadline=$((SECONDS + ${PATIENCE:-3}))
	for ((attempt = 0; attempt < RUNS && SECONDS < deadline; attempt++)); do
		PEAK=0
		"$@" >&2
		echo "$ELAPSED $PEAK"
	done | fastest
}

fastest() {
	sort -n | sed -n 1p
}

ours() {
	OURS=$(best "$@")
}

reference() {
	REFERENCE=$(best "$@")
}

# reference_threaded ATTEMPT...: the faster of THREADS=2 and THREADS=1.
reference_threaded() {
	for THREADS in 2 1; do
		best "$@"
	done >measurements
	REFERENCE=$(fastest <measurements)
}

llvm_merge() {
	clock "$PROFDATA" merge -j="$THREADS" "$@"
}

# reference_merge ARGUMENT...: llvm-profdata at its faster thread count, into ./theirs.
# Several rows are compared with the same merge, which is measured once.
reference_merge() {
	local kept
	kept=../merge-$(md5sum <<<"$*" | cut -c-32)
	if [[ ! -e $kept.time ]]; then
		reference_threaded llvm_merge -o "$kept" "$@"
		echo "$REFERENCE" >"$kept.time"
	fi
	REFERENCE=$(<"$kept.time")
	ln -sf "$kept" theirs
}

# print_row [NAME_SUFFIX]: from OURS and, if there is one, REFERENCE.
# A speed goal is N for N times as fast, or /N for at most N times as slow. A memory goal is the
# largest allowed multiple of the reference's peak. A dash is no goal.
print_row() {
	echo "$OURS ${REFERENCE:-0 0}" | awk -v name="$NAME${1:+ $1}" -v work="$DESCRIPTION" \
		-v speed="$SPEED_GOAL" -v memory="$MEMORY_GOAL" '
	function cost(time, peak) {
		if (!time)
			return ""
		return sprintf("%.3f s", time / 1e6) (peak ? sprintf(", %.0f MiB", peak / 1024) : "")
	}
	{
		met = 1
		if ($3)
			ratio = $3 >= $1 ? sprintf("%.1fx", $3 / $1) : sprintf("%.1fx slower", $1 / $3)
		if (sub("^/", "", speed)) {
			goal = "within " speed "x"
			met = $1 <= $3 * speed
		} else if (speed != "-") {
			goal = speed "x"
			met = $3 >= $1 * speed
		}
		if (memory != "-") {
			ratio = ratio sprintf(", %.2f of the memory", $2 / $4)
			goal = goal ", " memory " of the memory"
			met = met && $2 <= $4 * memory
		}
		printf "| %s | %s | %s | %s | %s | %s | %s |\n", name, work, cost($1, $2),
			cost($3, $4), ratio, goal, goal == "" ? "" : met ? "met" : "**missed**"
	}'
}
