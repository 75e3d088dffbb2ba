/** libyaml's events, one at a time, with errors that give the line. */
#ifndef DECODERS_MEMPROF_YAML_EVENTS_H
#define DECODERS_MEMPROF_YAML_EVENTS_H

#include "memprof/model.h"

#include <yaml.h>

/** Text of these alone needs no quotes. Most mangled names are such text. */
static inline bool pfs_yaml_is_word_character(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
	       c == '_' || c == '.' || c == '$';
}

/** Zero it, then call pfs_yaml_init(). It must not move afterwards. */
struct pfs_yaml {
	struct pfs_profile *profile;
	struct pfs_error *err;
	yaml_parser_t parser;
	yaml_event_t event; /**< The current one. */

	/* What libyaml is fed from; see yaml_events.c. */
	struct pfs_text text;
	struct pfs_text unfed;
	struct pfs_text piece;
	struct pfs_buffer stand_in;
	bool out_of_memory;
	/** The frames of runs that have been fed. Each run has its length before it. */
	PFS_VECTOR(uint32_t) runs;
	size_t next_run;

	/** Finds names in the profile by a hash that is far quicker than MD5. */
	struct pfs_index names_by_text;
};

bool pfs_yaml_init(struct pfs_yaml *yaml, struct pfs_bytes bytes, struct pfs_profile *profile,
		   struct pfs_error *err);
void pfs_yaml_deinit(struct pfs_yaml *yaml);

bool pfs_yaml_next(struct pfs_yaml *yaml);

static inline uint64_t pfs_yaml_line(const struct pfs_yaml *yaml)
{
	return yaml->event.start_mark.line + 1;
}

/** Fails at the line of the current event. */
#define pfs_yaml_reject(yaml, ...) \
	pfs_fail_line((yaml)->err, PFS_MALFORMED, pfs_yaml_line(yaml), __VA_ARGS__)

/** The current event, if it is a scalar. It lives until the next one. */
bool pfs_yaml_scalar(struct pfs_yaml *yaml, const char *what, struct pfs_text *text);
/** The current event as a function: 0x and hex digits, or a name, which the profile learns. */
bool pfs_yaml_function(struct pfs_yaml *yaml, const char *what, uint64_t *guid);

/** If the current event stands for a run of frames in a list, takes them and yields true. */
bool pfs_yaml_take_run(struct pfs_yaml *yaml, const uint32_t **frames, size_t *count);

#endif
