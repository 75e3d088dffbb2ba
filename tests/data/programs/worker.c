// Carries out its arguments in order: a number calls `work` so many times; the rest are below.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int __llvm_profile_write_file(void);
void __llvm_profile_reset_counters(void);
__attribute__((weak)) void library_work(void);

static volatile int done;

void work(void)
{
	done++;
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "fork") == 0 && fork() > 0)
			wait(NULL);
		if (strcmp(argv[i], "dump") == 0) {
			__llvm_profile_write_file();
			__llvm_profile_reset_counters();
		}
		if (strcmp(argv[i], "library") == 0)
			library_work();
		if (strcmp(argv[i], "die") == 0)
			raise(SIGKILL);
		// Makes the file `waiting`, and goes on once it is removed.
		if (strcmp(argv[i], "wait") == 0)
			for (fclose(fopen("waiting", "w")); access("waiting", F_OK) == 0;)
				usleep(10000);
		for (int count = atoi(argv[i]); count > 0; count--)
			work();
	}
	return 0;
}
