// Allocates through inlined calls, a static function, templates and recursion.
// usage: heap [BUFFERS [MILLISECONDS]]: how many busy buffers, and how long the idle one lives.
extern "C" int atoi(const char *);
extern "C" int usleep(unsigned);

#define INLINED inline __attribute__((always_inline))
#define OUTLINED __attribute__((noinline))
#define KEEP(pointer) asm volatile("" ::"r"(pointer) : "memory")

int busy_table[16] = { 1 };
int idle_table[16] = { 2 };

namespace pool {
template <class T> struct Maker {
	static INLINED T *make(unsigned long count) { return new T[count]; }
};
}

OUTLINED char *buffer(unsigned long size)
{
	char *bytes = pool::Maker<char>::make(size);
	KEEP(bytes);
	return bytes;
}

static INLINED char *page(void)
{
	return buffer(4096);
}

OUTLINED static char *idle(void)
{
	char *bytes = page();
	KEEP(bytes);
	return bytes;
}

OUTLINED void busy(int count)
{
#pragma nounroll
	for (int i = 0; i < count; i++) {
		volatile char *bytes = buffer(32);
		for (int j = 0; j < 100; j++)
			bytes[j % 2 * 16] = 1;
		delete[] bytes;
	}
}

OUTLINED long *nested(int depth)
{
	long *number = depth ? nested(depth - 1) : new long;
	KEEP(number);
	return number;
}

int main(int argc, char **argv)
{
	char *kept = idle();
	busy(argc > 1 ? atoi(argv[1]) : 3);
	delete nested(2);
	usleep(argc > 2 ? atoi(argv[2]) * 1000 : 0);
	delete[] kept;
	return busy_table[1] + idle_table[argc];
}
