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

// Large enough for a hash that differs between LLVM 21 and 22.
extern "C" int unused(int load)
{
	for (int i = 0; i < load; i++) {
		if (i == 3 || i > 7)
			continue;
		while (load != 5 && load >= i)
			load--;
	}
	return load;
}

int main(int, char **argv)
{
	Scale scale;
	for (int load = 0; load < atoi(argv[1]); load++)
		weigh(&scale, load);
}
