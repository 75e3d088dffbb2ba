#include "store/empties.h"

static uint64_t hash_name(const char *name)
{
	return pfs_hash_bytes(name, strlen(name));
}

static struct empty_name *find(const struct empties *empties, const char *name)
{
	struct pfs_probe probe = pfs_index_probe(&empties->index, hash_name(name));
	for (uint32_t at; pfs_probe_next(&probe, &at);)
		if (strcmp(empties->names.items[at].name, name) == 0)
			return &empties->names.items[at];
	return NULL;
}

bool empties_expect(struct empties *empties, const char *name, pid_t opener)
{
	struct empty_name *known = find(empties, name);
	if (known) {
		if (known->opener != opener)
			*known = (struct empty_name){ known->name, opener };
		return true;
	}
	char *copy = strdup(name);
	if (!copy || !pfs_index_reserve(&empties->index, 1) ||
	    !pfs_vector_push(&empties->names, (struct empty_name){ copy, opener })) {
		free(copy);
		return false;
	}
	pfs_index_insert(&empties->index, hash_name(name), empties->names.count - 1);
	return true;
}

void empties_fill(struct empties *empties, struct store *store, const char *name, pid_t opener)
{
	struct empty_name *known = find(empties, name);
	if (!known)
		return;
	if (known->opener == opener)
		journal_withdraw(&store->journal, &known->receipt);
	const size_t position = (size_t)(known - empties->names.items),
		     last = --empties->names.count;
	pfs_index_remove(&empties->index, hash_name(name), position);
	free(known->name);
	if (position == last)
		return;
	*known = empties->names.items[last];
	pfs_index_remove(&empties->index, hash_name(known->name), last);
	pfs_index_insert(&empties->index, hash_name(known->name), position);
}

static void log_empty(struct empty_name *known, struct store *store)
{
	struct input input = { known->name };
	store_log_empty(store, &input);
	known->receipt = input.receipt;
}

void empties_log_one(struct empties *empties, struct store *store, const char *name)
{
	struct empty_name *known = find(empties, name);
	if (known)
		log_empty(known, store);
}

void empties_log_all(struct empties *empties, struct store *store)
{
	for (size_t i = 0; i < empties->names.count; i++)
		if (empties->names.items[i].receipt.row == 0)
			log_empty(&empties->names.items[i], store);
}

void empties_deinit(struct empties *empties)
{
	for (size_t i = 0; i < empties->names.count; i++)
		free(empties->names.items[i].name);
	pfs_vector_deinit(&empties->names);
	pfs_index_deinit(&empties->index);
}
