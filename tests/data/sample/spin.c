/* Burns time in a called and an inlined function, for perf to sample. */
static inline unsigned step(unsigned x)
{
	return x * 1664525 + 1013904223;
}

__attribute__((noinline)) unsigned spin(unsigned x, unsigned rounds)
{
	for (unsigned i = 0; i < rounds; i++)
		x = step(x) ^ (x >> 7);
	return x;
}

int main(int argc, char **argv)
{
	(void)argv;
	return spin((unsigned)argc, 200000000) == 0;
}
