// Virtual calls, for vtable value sites.
#include <cstdlib>

struct Shape {
	virtual int corners() const = 0;
};
struct Square : Shape {
	int corners() const override { return 4; }
};
struct Triangle : Shape {
	int corners() const override { return 3; }
};

__attribute__((noinline)) int count(const Shape *shape)
{
	return shape->corners();
}

int main(int argc, char **argv)
{
	const Square square;
	const Triangle triangle;
	const Shape *volatile shapes[] = { &square, &square, &square, &triangle };
	int sum = 0;
	for (int i = 0; i < std::atoi(argv[argc - 1]); i++)
		sum += count(shapes[i % 4]);
	return sum == 0;
}
