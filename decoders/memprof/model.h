/** Building a struct pfs_memprof: what the readers and the merge share. */
#ifndef DECODERS_MEMPROF_MODEL_H
#define DECODERS_MEMPROF_MODEL_H

#include <profilefs/memprof.h>

/** Gives the profile an empty MemProf part. NULL on failure. */
struct pfs_memprof *pfs_memprof_attach(struct pfs_profile *profile, struct pfs_error *err);
void pfs_memprof_destroy(struct pfs_memprof *memprof);

static inline bool pfs_memprof_is_empty(const struct pfs_memprof *memprof)
{
	return !memprof->records.count && !memprof->data.count;
}

/* Schemas. */

/** A mask of the first `count` fields. Each release has only added to the end. */
#define PFS_FIRST_FIELDS(count) ((UINT32_C(1) << (count)) - 1)
/** The fields that decide whether a context is cold. */
#define PFS_DECIDING_FIELDS                                                   \
	(UINT32_C(1) << PFS_ALLOC_COUNT | UINT32_C(1) << PFS_TOTAL_LIFETIME | \
	 UINT32_C(1) << PFS_TOTAL_LIFETIME_DENSITY)

void pfs_memprof_add_field(struct pfs_memprof_schema *schema, unsigned field);
struct pfs_memprof_schema pfs_memprof_schema_of(uint32_t mask);
/** Bytes of one MemInfoBlock. */
size_t pfs_memprof_block_size(const struct pfs_memprof_schema *schema);
void pfs_memprof_load_block(const struct pfs_memprof_schema *schema, const uint8_t *block,
			    uint64_t fields[PFS_MEMPROF_NUM_FIELDS]);

struct pfs_field_list {
	char text[440];
};

/** The names of the fields in a mask, for a message. */
struct pfs_field_list pfs_memprof_list_fields(uint32_t mask);

/** Makes the fields those of `weight` such runs. */
void pfs_memprof_weigh(uint64_t fields[PFS_MEMPROF_NUM_FIELDS], uint64_t weight);
/** Adds another run's fields. Those under PFS_RULE_CLEAR stay as they are. */
void pfs_memprof_combine(uint64_t fields[PFS_MEMPROF_NUM_FIELDS],
			 const uint64_t others[PFS_MEMPROF_NUM_FIELDS]);
/**
 * A field as a file holds it. If AllocCount has passed 32 bits, all the sums shrink together,
 * since clang reads only their ratios.
 */
uint64_t pfs_memprof_stored_value(const struct pfs_memprof_alloc *alloc, unsigned field);

/* Tables. A row that is pushed as into a vector is not in the index, and cannot be found. */

#define pfs_table_reserve(table, extra)      \
	(pfs_vector_reserve(table, extra) && \
	 pfs_index_reserve(&(table)->index, (table)->count - (table)->index.count + (extra)))
#define pfs_table_deinit(table) (pfs_vector_deinit(table), pfs_index_deinit(&(table)->index))

/** Bytes of a row's key, which runs from its first member through `last`. */
#define PFS_KEY_SIZE(table, last) \
	(offsetof(__typeof__(*(table)->items), last) + sizeof((table)->items->last))

/** The position of the row with the key of `*row`, which is added into reserved room if new. */
#define pfs_table_intern(table, row, last)                                                        \
	pfs_intern_row((table)->items, &(table)->count, &(table)->index, sizeof(*(table)->items), \
		       row, PFS_KEY_SIZE(table, last))
/** The same with no room reserved: sets `*position`, or yields false if memory ran out. */
#define pfs_table_add(table, row, last, position) \
	(pfs_table_reserve(table, 1) && (*(position) = pfs_table_intern(table, row, last), true))
/** Sets `*position` to the row with the key of `*row`, or yields false if there is none. */
#define pfs_table_find(table, row, last, position)                                  \
	pfs_find_row((table)->items, &(table)->index, sizeof(*(table)->items), row, \
		     PFS_KEY_SIZE(table, last), position)

/** Once these are inlined the sizes are constants, and hashing and comparing take no calls. */
#define PFS_ALWAYS_INLINE static inline __attribute__((always_inline))

PFS_ALWAYS_INLINE uint64_t pfs_hash_key(const void *key, size_t size)
{
	uint64_t hash = 0;
	for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
		uint64_t word = 0;
		memcpy(&word, (const uint8_t *)key + at, PFS_MIN(size - at, sizeof(word)));
		hash = pfs_hash_pair(hash, word);
	}
	return hash;
}

PFS_ALWAYS_INLINE bool pfs_find_row(const void *rows, const struct pfs_index *index,
				    size_t row_size, const void *key, size_t key_size,
				    uint32_t *position)
{
	struct pfs_probe probe = pfs_index_probe(index, pfs_hash_key(key, key_size));
	while (rows && pfs_probe_next(&probe, position))
		if (memcmp((const uint8_t *)rows + *position * row_size, key, key_size) == 0)
			return true;
	return false;
}

PFS_ALWAYS_INLINE uint32_t pfs_intern_row(void *rows, size_t *count, struct pfs_index *index,
					  size_t row_size, const void *row, size_t key_size)
{
	uint32_t position;
	if (pfs_find_row(rows, index, row_size, row, key_size, &position))
		return position;
	memcpy((uint8_t *)rows + *count * row_size, row, row_size);
	pfs_index_insert(index, pfs_hash_key(row, key_size), *count);
	return (uint32_t)(*count)++;
}

/* These find or add a row. They yield false if memory ran out. */

bool pfs_memprof_add_frame(struct pfs_memprof *memprof, const struct pfs_memprof_frame *frame,
			   uint32_t *position);
/** Replaces `*stack` with the stack that has `frame` inside it. */
bool pfs_memprof_push_frame(struct pfs_memprof *memprof, uint32_t frame, uint32_t *stack);
/** From frames that are innermost first. */
bool pfs_memprof_add_stack(struct pfs_memprof *memprof, const uint32_t *frames, size_t depth,
			   uint32_t *stack);
bool pfs_memprof_add_record(struct pfs_memprof *memprof, uint64_t guid, uint32_t *position);
bool pfs_memprof_add_string(struct pfs_memprof *memprof, struct pfs_text text, uint64_t *key);
/** Adds to what is known of the datum. */
bool pfs_memprof_add_datum(struct pfs_memprof *memprof, const struct pfs_memprof_datum *datum,
			   uint32_t *position);
bool pfs_memprof_add_location(struct pfs_memprof *memprof,
			      const struct pfs_memprof_location *location);

/** Finds the echoes among one record's allocation sites: the rows from `first` to the last. */
void pfs_memprof_find_echoes(struct pfs_memprof *memprof, size_t first);

/** Refuses an empty stack, which clang would read past, and one over the limit. */
bool pfs_memprof_check_depth(uint64_t depth, struct pfs_error *err);

#endif
