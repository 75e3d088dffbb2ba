#include "support.h"

#include <stdio.h>

const struct pfs_write_options unit_as_mounted = { 0 };
const struct pfs_write_options unit_as_text = { .encoding = PFS_AS_TEXT, .may_omit = true };

static PFS_VECTOR(void *) blocks;
static PFS_VECTOR(struct pfs_profile *) profiles;

int unit_teardown(void **state)
{
	(void)state;
	for (size_t i = 0; i < profiles.count; i++)
		pfs_profile_destroy(profiles.items[i]);
	for (size_t i = 0; i < blocks.count; i++)
		free(blocks.items[i]);
	pfs_vector_deinit(&profiles);
	pfs_vector_deinit(&blocks);
	return 0;
}

static void *keep_block(void *block)
{
	if (!block || !pfs_vector_push(&blocks, block))
		abort();
	return block;
}

struct pfs_profile *unit_keep(struct pfs_profile *profile)
{
	if (!pfs_vector_push(&profiles, profile))
		abort();
	return profile;
}

struct pfs_bytes unit_bytes(const void *data, size_t size)
{
	uint8_t *copy = keep_block(pfs_allocate(size, 1));
	return (struct pfs_bytes){ size ? memcpy(copy, data, size) : copy, size };
}

struct pfs_bytes unit_source(const char *text)
{
	return unit_bytes(text, strlen(text));
}

struct pfs_bytes unit_adopt(struct pfs_buffer *buffer)
{
	assert_false(buffer->failed);
	const struct pfs_bytes bytes = unit_bytes(buffer->data, buffer->size);
	pfs_buffer_deinit(buffer);
	return bytes;
}

const char *unit_string(struct pfs_bytes bytes)
{
	return keep_block(strndup((const char *)bytes.data, bytes.size));
}

struct pfs_bytes unit_fixture(const char *kind, const char *name)
{
	char path[4096];
	const char *data = getenv("DATA");
	snprintf(path, sizeof(path), "%s/%s/%s", data ? data : "tests/data", kind, name);
	FILE *file = fopen(path, "rb");
	if (!file)
		fail_msg("cannot open %s", path);
	uint8_t content[1 << 14];
	const size_t size = fread(content, 1, sizeof(content), file);
	assert_true(feof(file));
	fclose(file);
	return unit_bytes(content, size);
}

struct pfs_profile *unit_try_decode(struct pfs_bytes bytes, struct pfs_error *err)
{
	return unit_keep(pfs_profile_decode(bytes, &(struct pfs_read_options){ 0 }, err));
}

struct pfs_profile *unit_decode(struct pfs_bytes bytes)
{
	struct pfs_error err;
	struct pfs_profile *profile = unit_try_decode(bytes, &err);
	if (!profile)
		fail_msg("%s", err.message);
	return profile;
}

struct pfs_profile *unit_new(void)
{
	struct pfs_error err;
	return unit_keep(pfs_profile_create(&err));
}

struct pfs_profile *unit_mount(struct pfs_bytes bytes)
{
	struct pfs_profile *sum = unit_new();
	const struct pfs_merge merge = { .is_stored_file = true };
	assert_true(unit_try_merge(sum, unit_decode(bytes), merge).merged);
	pfs_profile_mark_stored(sum, &unit_as_mounted);
	return sum;
}

struct unit_outcome unit_try_merge(struct pfs_profile *sum, const struct pfs_profile *input,
				   struct pfs_merge merge)
{
	merge.weight = merge.weight ? merge.weight : 1;
	merge.output = merge.output ? merge.output : &unit_as_mounted;
	struct unit_outcome outcome = { 0 };
	outcome.merged = pfs_profile_merge(sum, input, &merge, &outcome.err);
	outcome.num_skipped = merge.num_skipped;
	outcome.skipped = unit_string(unit_adopt(&merge.skipped));
	outcome.notes = unit_string(unit_adopt(&merge.notes));
	outcome.remarks = unit_string(unit_adopt(&merge.remarks));
	return outcome;
}

struct unit_outcome unit_add(struct pfs_profile *sum, struct pfs_bytes bytes)
{
	const struct unit_outcome outcome =
		unit_try_merge(sum, unit_decode(bytes), (struct pfs_merge){ 0 });
	if (!outcome.merged)
		fail_msg("%s", outcome.err.message);
	return outcome;
}

struct pfs_bytes unit_write(const struct pfs_profile *profile,
			    const struct pfs_write_options *options, const char **notes)
{
	struct pfs_buffer out = { 0 }, remarks = { 0 };
	struct pfs_error err;
	if (!pfs_profile_encode(profile, options, &out, &remarks, &err))
		fail_msg("%s", err.message);
	const char *text = unit_string(unit_adopt(&remarks));
	if (notes)
		*notes = text;
	return unit_adopt(&out);
}

const char *unit_text(const struct pfs_profile *profile)
{
	return unit_string(unit_write(profile, &unit_as_text, NULL));
}

void unit_assert_contains(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("expected '%s' in '%s'", part, text);
}

void unit_assert_same(struct pfs_bytes a, struct pfs_bytes b)
{
	assert_int_equal(a.size, b.size);
	assert_memory_equal(a.data, b.data, a.size);
}

struct pfs_error unit_assert_refused(struct pfs_bytes bytes, enum pfs_code code, const char *part)
{
	struct pfs_error err;
	assert_null(unit_try_decode(bytes, &err));
	unit_assert_contains(err.message, part);
	assert_int_equal(err.code, code);
	return err;
}
