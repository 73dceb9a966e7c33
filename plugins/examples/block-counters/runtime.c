/* Prints the counts of the block-counters pass at exit: to the file that BLOCK_COUNTS names, or to standard error.
   Each line has a function, a block's place in its layout, and a count. Threads may lose counts. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct record {
  const char *function;
  uint64_t blocks;
  uint64_t counts[];
};

/* The linker marks both ends of the section that holds the records. */
#ifdef __APPLE__
extern const char __start_block_counts[] __asm__("section$start$__DATA$block_counts");
extern const char __stop_block_counts[] __asm__("section$end$__DATA$block_counts");
#else
extern const char __start_block_counts[] __attribute__((weak)), __stop_block_counts[] __attribute__((weak));
#endif

__attribute__((destructor)) static void print_counts(void) {
  const char *path = getenv("BLOCK_COUNTS");
  FILE *out = path ? fopen(path, "w") : stderr;
  if (!out) {
    perror(path);
    return;
  }
  for (const char *next = __start_block_counts; next < __stop_block_counts;) {
    const struct record *record = (const struct record *)next;
    for (uint64_t block = 0; block < record->blocks; block++)
      if (record->counts[block])
        fprintf(out, "%s %" PRIu64 " %" PRIu64 "\n", record->function, block, record->counts[block]);
    next = (const char *)(record->counts + record->blocks);
  }
  if (path)
    fclose(out);
}
