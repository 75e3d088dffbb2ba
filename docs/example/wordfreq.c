/* Prints the most frequent words of its input; with -a, the first ones in alphabetical order. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_WORDS = 4096, MAX_LENGTH = 32, NUM_SHOWN = 3 };

struct word {
	char text[MAX_LENGTH];
	unsigned count;
};

static struct word words[MAX_WORDS];
static size_t num_words;

int read_word(char *text);
void count_word(const char *text);
int by_count(const struct word *a, const struct word *b);
int by_text(const struct word *a, const struct word *b);
void sort_words(int (*precedes)(const struct word *, const struct word *));

int read_word(char *text)
{
	size_t length = 0;
	for (int c = getchar(); c != EOF; c = getchar()) {
		if (isalpha(c) && length < MAX_LENGTH - 1)
			text[length++] = (char)tolower(c);
		else if (length)
			break;
	}
	text[length] = '\0';
	return length > 0;
}

void count_word(const char *text)
{
	size_t i = 0;
	while (i < num_words && strcmp(words[i].text, text) != 0)
		i++;
	if (i == MAX_WORDS)
		return;
	if (i == num_words)
		memcpy(words[num_words++].text, text, strlen(text) + 1);
	words[i].count++;
}

int by_count(const struct word *a, const struct word *b)
{
	return a->count > b->count;
}

int by_text(const struct word *a, const struct word *b)
{
	return strcmp(a->text, b->text) < 0;
}

void sort_words(int (*precedes)(const struct word *, const struct word *))
{
	for (size_t i = 1; i < num_words; i++) {
		const struct word next = words[i];
		size_t place = i;
		for (; place > 0 && precedes(&next, &words[place - 1]); place--)
			words[place] = words[place - 1];
		words[place] = next;
	}
}

int main(int argc, char **argv)
{
	char text[MAX_LENGTH];
	while (read_word(text))
		count_word(text);
	sort_words(argc > 1 && strcmp(argv[1], "-a") == 0 ? by_text : by_count);
	for (size_t i = 0; i < num_words && i < NUM_SHOWN; i++)
		printf("%u %s\n", words[i].count, words[i].text);
	return EXIT_SUCCESS;
}
