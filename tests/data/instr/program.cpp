// `weigh` is called as often as the first argument says, and calls through a pointer and a vtable.
#include <stdlib.h>
#include <string.h>

struct Scale {
	virtual int read(int load) const;
};

int Scale::read(int load) const
{
	return load + 1;
}

static int twice(int load)
{
	return 2 * load;
}

static int half(int load)
{
	return load / 2;
}

int (*adjust[2])(int) = { twice, half };
char label[64];

extern "C" int weigh(const Scale *scale, int load)
{
	memset(label, 'x', load % 3);
	if (load > 2 && load % 2)
		return adjust[1](load);
	return adjust[0](scale->read(load));
}

extern "C" int unused(void)
{
	return 1;
}

int main(int, char **argv)
{
	Scale scale;
	for (int load = 0; load < atoi(argv[1]); load++)
		weigh(&scale, load);
}
