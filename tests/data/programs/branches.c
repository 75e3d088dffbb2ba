/* Small and large functions, whose front-end hashes are computed in different ways. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEEP __attribute__((noinline))

KEEP int small(int x)
{
	return x % 3 ? x : 1;
}

KEEP static int local(int x)
{
	if (x % 5 == 0 && x % 2 == 0)
		return puts("");
	return x;
}

KEEP int decision(int a, int b, int c)
{
	return (a && b) || c;
}

/* Enough large functions that some hashes have their top bits set, where a release allows it. */
#define LARGE(name, extra)                                  \
	KEEP int name(int x)                                \
	{                                                   \
		int sum = 0;                                \
		for (int i = 0; i < x % 7; i++) {           \
			if (i % 2 && x > 20)                \
				continue;                   \
			switch ((x + i) % 4) {              \
			case 0:                             \
				sum += small(i);            \
				break;                      \
			case 1:                             \
				sum += local(i + 1);        \
				break;                      \
			default:                            \
				sum += x < 9 || x > 90;     \
			}                                   \
		}                                           \
		while (sum > 5)                             \
			sum /= 2;                           \
		extra;                                      \
		return sum;                                 \
	}
LARGE(large1, )
LARGE(large2, if (x == 3) sum++)
LARGE(large3, do sum++; while (sum < 3))
LARGE(large4, sum += x > 4 ? 1 : 2)
LARGE(large5, for (; x > 50; x /= 2) sum++)
LARGE(large6, if (!x) return 0)

KEEP int never_called(int x)
{
	return x > 0 ? puts("never") : 0;
}

int (*volatile targets[])(int) = { small, small, small, small, small, small, large1 };
char buffer[64];

KEEP int indirect(int x)
{
	memset(buffer, x, x % 10 ? 8 : 33);
	return targets[x % 7](x);
}

int main(int argc, char **argv)
{
	int sum = 0;
	for (int x = 1; x <= strtol(argv[argc - 1], NULL, 10); x++) {
		sum += large2(x) + large3(x) + large4(x) + large5(x) + large6(x) + indirect(x);
		sum += decision(x % 2, argc > 2, x % 3 == 0);
	}
	return sum < 0 ? never_called(sum) : 0;
}
