#include "store/upload.h"

#include <profilefs/limits.h>

static bool doom(struct upload *upload)
{
	upload->doomed = upload->changed = true;
	return false;
}

static bool check_range(struct upload *upload, uint64_t offset, uint64_t size)
{
	struct pfs_error *err = &upload->input.err;
	if (upload->doomed)
		return false;
	if (offset < upload->start)
		return pfs_fail(err, PFS_MALFORMED,
				"the writer went back to bytes that were already merged") ||
		       doom(upload);
	if (offset - upload->start + size > PFS_MIN(PFS_MAX_INPUT_SIZE, SIZE_MAX / 2))
		return pfs_fail(err, PFS_TOO_BIG, "the file is over the limit of %u GiB",
				(unsigned)(PFS_MAX_INPUT_SIZE >> 30)) ||
		       doom(upload);
	return true;
}

static bool check_memory(struct upload *upload)
{
	return (pfs_buffer_check(&upload->bytes, &upload->input.err) &&
		pfs_buffer_check(&upload->earlier, &upload->input.err)) ||
	       doom(upload);
}

bool upload_write(struct upload *upload, uint64_t offset, struct pfs_bytes data)
{
	if (!check_range(upload, offset, data.size))
		return false;
	struct pfs_buffer *bytes = &upload->bytes;
	const size_t at = (size_t)(offset - upload->start);
	if (at > bytes->size)
		pfs_buffer_zeros(bytes, at - bytes->size);
	if (!check_memory(upload))
		return false;
	const size_t overlap = PFS_MIN(bytes->size - at, data.size);
	// The kernel writes a mapped page back whether or not its content has changed.
	const bool overwrites = overlap && memcmp(bytes->data + at, data.data, overlap) != 0;
	if (overwrites && at < upload->merged_size && upload->earlier.size == 0)
		pfs_buffer_append(&upload->earlier, bytes->data, upload->merged_size);
	if (overwrites)
		memcpy(bytes->data + at, data.data, overlap);
	pfs_buffer_append(bytes, data.data + overlap, data.size - overlap);
	upload->changed |= overwrites || overlap < data.size;
	return check_memory(upload);
}

/** The next bytes are another input, with a row of its own. */
static void begin_anew(struct upload *upload)
{
	struct input *input = &upload->input;
	input_deinit(input);
	*input = (struct input){ input->name, input->weight, input->keep_if_refused };
}

bool upload_resize(struct upload *upload, uint64_t size)
{
	if (size == 0) {
		begin_anew(upload);
		pfs_buffer_deinit(&upload->bytes);
		pfs_buffer_deinit(&upload->earlier);
		*upload = (struct upload){ upload->input, upload->readable };
		return true;
	}
	if (size < upload->start + upload->merged_size)
		return pfs_fail(&upload->input.err, PFS_MALFORMED,
				"the writer cut off bytes that were already merged") ||
		       doom(upload);
	if (!check_range(upload, size, 0))
		return false;
	upload->changed |= size != upload_size(upload);
	if (size > upload_size(upload))
		pfs_buffer_zeros(&upload->bytes, (size_t)(size - upload_size(upload)));
	else
		upload->bytes.size = (size_t)(size - upload->start);
	return check_memory(upload);
}

struct pfs_bytes upload_read(const struct upload *upload, uint64_t offset, size_t size)
{
	if (offset < upload->start || offset >= upload_size(upload))
		return (struct pfs_bytes){ 0 };
	return (struct pfs_bytes){ upload->bytes.data + (offset - upload->start),
				   (size_t)PFS_MIN(size, upload_size(upload) - offset) };
}

bool upload_wants_folding(const struct upload *upload, size_t incoming_size)
{
	return !upload->readable && !upload->doomed &&
	       input_wants_folding(&upload->input, upload->bytes.size + incoming_size);
}

bool upload_fold(struct upload *upload, const struct input_rules *rules)
{
	const size_t size = upload->bytes.size;
	if (!input_fold(&upload->input, rules, &upload->bytes))
		return doom(upload);
	upload->start += size - upload->bytes.size;
	return true;
}

void upload_decode(struct upload *upload, const struct input_rules *rules)
{
	struct input *input = &upload->input;
	const bool revises = upload->earlier.size > 0;
	if (!revises && input->receipt.row && input->receipt.status != INPUT_REFUSED &&
	    !upload->doomed)
		begin_anew(upload);
	input->revises = revises;
	const size_t first = revises ? 0 : upload->merged_size;
	input->bytes = upload_read(upload, upload->start + first, SIZE_MAX);
	if (!upload->doomed)
		input->err.code = PFS_OK;
	if (!input->folded) {
		pfs_merge_deinit(&input->merge);
		input->merge = (struct pfs_merge){ 0 };
	}
	if (input_decode(input, rules) && revises)
		input_subtract(input, rules, pfs_buffer_bytes(&upload->earlier));
}

void upload_settle(struct upload *upload)
{
	struct input *input = &upload->input;
	upload->changed = false;
	if (input_failed(input)) {
		// A close in mid-stream fails, but the bytes stay, and a later close may find them
		// whole.
		upload->doomed |= input->folded && input->decoded;
		pfs_profile_destroy(PFS_TAKE(input->decoded));
	} else if (upload->readable) {
		upload->merged_size = upload->bytes.size;
		pfs_buffer_deinit(&upload->earlier);
		pfs_profile_destroy(PFS_TAKE(input->decoded));
	} else {
		upload->start += upload->bytes.size;
		upload->bytes.size = 0;
		begin_anew(upload);
	}
}

void upload_deinit(struct upload *upload)
{
	input_deinit(&upload->input);
	pfs_buffer_deinit(&upload->bytes);
	pfs_buffer_deinit(&upload->earlier);
}
