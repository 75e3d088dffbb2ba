// Allocates a table that it keeps and hardly touches, and many buffers that it uses briefly.
#include <cstring>
#include <unistd.h>

__attribute__((noinline)) char *allocate(unsigned size)
{
	return new char[size];
}

__attribute__((noinline)) void handle_request(int request)
{
	char *volatile buffer = allocate(256);
	std::memset(buffer, request, 256);
	delete[] buffer;
}

int main()
{
	char *volatile table = allocate(1 << 20);
	for (int request = 0; request < 100; request++)
		handle_request(request);
	usleep(1100000);
	delete[] table;
}
