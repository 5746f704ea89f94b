/* Preloaded into PostgreSQL, which flushes its WAL with fdatasync. A faster flush is drawn out to FLUSH_MICROSECONDS. */
#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int fdatasync(int file) {
  struct timespec end;
  clock_gettime(CLOCK_MONOTONIC, &end);
  end.tv_nsec += FLUSH_MICROSECONDS * 1000L;
  end.tv_sec += end.tv_nsec / 1000000000L;
  end.tv_nsec %= 1000000000L;
  int result = syscall(SYS_fdatasync, file);
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == EINTR) {}
  return result;
}
