/* Copies a profile without some of its features or functions. */
#include "sample/builder.h"
#include "sample/output.h"

struct reducer {
	struct sample_builder builder;
	const struct pfs_sample *source;
	unsigned features;
	/** The new position of each name. */
	uint32_t *names;
	struct pfs_buffer label;
};

static bool copy_names(struct reducer *reducer)
{
	const size_t count = reducer->source->names.count;
	reducer->names = pfs_allocate(count, sizeof(*reducer->names));
	if (!reducer->names || !sample_reserve_names(reducer->builder.sample, count))
		return pfs_fail_memory(reducer->builder.err);
	for (size_t i = 0; i < count; i++) {
		struct pfs_sample_name name = reducer->source->names.items[i];
		name.is_symbol &= !(reducer->features & SAMPLE_BIT(SYMBOLS));
		if (reducer->features & SAMPLE_BIT(FILES)) {
			name.key = name.guid;
			name.file = (struct pfs_text){ 0 };
		}
		reducer->names[i] = sample_intern_name(reducer->builder.sample, &name);
	}
	return true;
}

static bool copy_record(struct reducer *reducer, const struct pfs_sample_record *record)
{
	static const unsigned feature_of_kind[PFS_SAMPLE_NUM_RECORD_KINDS] = {
		[PFS_SAMPLE_CHECKSUM] = SAMPLE_BIT(PROBES),
		[PFS_SAMPLE_ATTRIBUTES] = SAMPLE_BIT(ATTRIBUTES),
		[PFS_SAMPLE_VTABLE] = SAMPLE_BIT(VTABLES),
	};
	if (reducer->features & feature_of_kind[record->kind])
		return true;
	const size_t position = reducer->builder.records.count;
	struct pfs_sample_record copy = *record;
	copy.name = reducer->names[record->name];
	if (reducer->features & SAMPLE_BIT(WIDE_DISCRIMINATORS))
		copy.discriminator &= UINT16_MAX;
	if (!sample_builder_add(&reducer->builder, copy))
		return false;
	PFS_SAMPLE_FOR_CHILDREN (child, record)
		if (!copy_record(reducer, child))
			return false;
	return sample_builder_close(&reducer->builder, position);
}

static bool copy_function(struct reducer *reducer, const struct pfs_sample_function *function)
{
	struct sample_builder *builder = &reducer->builder;
	const size_t num_callers =
		reducer->features & SAMPLE_BIT(CONTEXTS) ? 0 : function->num_callers;
	for (size_t i = 0; i < num_callers; i++) {
		struct pfs_sample_caller caller = function->callers[i];
		caller.name = reducer->names[caller.name];
		if (!sample_builder_caller(builder, caller))
			return false;
	}
	uint32_t copy;
	return sample_builder_function(builder, reducer->names[function->name], &copy) &&
	       sample_builder_begin(builder, copy, function->head, function->timestamp) &&
	       copy_record(reducer, function->body);
}

static bool has_samples(const struct pfs_sample_function *function)
{
	for (size_t i = 0; i < function->body->span; i++)
		if (function->body[i].count && !sample_is_metadata(&function->body[i]))
			return true;
	return function->head != 0;
}

static bool is_selected(struct reducer *reducer, const struct pfs_sample_function *function,
			const struct pfs_write_options *options)
{
	if (options->sparse && !has_samples(function))
		return false;
	if (!options->keep_function)
		return true;
	reducer->label.size = 0;
	sample_put_context(&reducer->label, reducer->source, function);
	return options->keep_function(options->filter, pfs_buffer_as_text(&reducer->label));
}

static bool copy_sections(struct reducer *reducer)
{
	const struct pfs_sample *source = reducer->source;
	struct pfs_sample *copy = reducer->builder.sample;
	copy->layout = source->layout;
	copy->flags = sample_flags_without(source->flags, reducer->features);
	memcpy(copy->working_set, source->working_set, sizeof(copy->working_set));
	for (size_t i = 0; i < source->modules.count; i++) {
		struct pfs_sample_module module = source->modules.items[i];
		module.name = reducer->names[module.name];
		if (!pfs_vector_push(&copy->modules, module))
			return pfs_fail_memory(reducer->builder.err);
	}
	if (reducer->features & SAMPLE_BIT(UNKNOWN_SECTIONS))
		return true;
	for (size_t i = 0; i < source->unknown_sections.count; i++)
		if (!pfs_vector_push(&copy->unknown_sections, source->unknown_sections.items[i]))
			return pfs_fail_memory(reducer->builder.err);
	return true;
}

static bool copy_profile(struct reducer *reducer, const struct pfs_write_options *options)
{
	if (!copy_names(reducer) || !copy_sections(reducer))
		return false;
	for (size_t i = 0; i < reducer->source->functions.count; i++) {
		const struct pfs_sample_function *function = &reducer->source->functions.items[i];
		if ((!options || is_selected(reducer, function, options)) &&
		    !copy_function(reducer, function))
			return false;
	}
	return pfs_buffer_check(&reducer->label, reducer->builder.err) &&
	       sample_builder_finish(&reducer->builder);
}

struct pfs_sample *sample_reduce(const struct pfs_sample *sample, unsigned features,
				 const struct pfs_write_options *options, struct pfs_error *err)
{
	PFS_AUTO(sample_cleanup) struct pfs_sample *copy = NULL;
	struct reducer reducer = { .source = sample, .features = features };
	const bool copied = sample_builder_init(&reducer.builder, &copy, err) &&
			    copy_profile(&reducer, options);
	sample_builder_deinit(&reducer.builder);
	pfs_buffer_deinit(&reducer.label);
	free(reducer.names);
	return copied ? PFS_TAKE(copy) : NULL;
}
