// build: -O0
// Counts on two threads and in a child, prints markup, and crashes on a job that it has freed.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct job {
  long *progress;
  long done;
};

static long total;
static int held, child;

void scale(int steps, float rate, long unused);

static void add(long amount) {
  __atomic_fetch_add(&total, amount, __ATOMIC_SEQ_CST);
}

static void *count(void *unused) {
  for (int i = 1; i <= 1500; i++) {
    add(i);
  }
  return unused;
}

static long spin(const char *digits) {
  long sum = 0; // before the loop
  for (int i = 0; i < 400; i++) sum += i == 390 ? (add(0), 1) : atoi(digits);
  return sum; // after the loop
}

static void detach(void) {
  unsigned char level = 200;
  int gate[2];
  if (pipe(gate) != 0) abort();
  if (fork() != 0) {
    held = gate[1];
    return;
  }
  close(gate[1]);
  if (read(gate[0], gate, 1) == 0) level += 50; // once the parent has returned
  child = 1;
}

static void cancel(struct job *job) {
  free(job); // freed
}

static void advance(struct job *job, const char *label) {
  *job->progress += 1; // crashes
  puts(label);
}

int main(void) {
  struct job *job = calloc(1, sizeof *job);
  job->progress = &job->done;
  scale(3, 0.5f, 77);
  spin("1");
  pthread_t other;
  pthread_create(&other, NULL, count, NULL);
  count(NULL);
  pthread_join(other, NULL);
  detach();
  if (child) _exit(0); // detached
  close(held);
  wait(NULL);
  advance(job, "<img src=x onerror=alert(1)>\x1b[2J");
  fflush(stdout);
  cancel(job);
  advance(job, "<b>bold</b>");
}
