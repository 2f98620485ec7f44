// build: -O0 -lstdc++
// The worker that argv[1] names serves a request, which fails in worker 1.
#include <pthread.h>

#include <array>

pthread_barrier_t all_started;
long chosen;
std::array<int, 1> table;

void serve(long worker) {
  try {
    table.at(worker)++;
  } catch (...) {
  }
}

void *work(void *worker) {
  pthread_barrier_wait(&all_started);
  if ((long)worker == chosen) serve(chosen);
  return nullptr;
}

int main(int, char **argv) {
  chosen = argv[1][0] - '0';
  pthread_barrier_init(&all_started, nullptr, 2);
  pthread_t threads[2];
  for (long i = 0; i < 2; i++) pthread_create(&threads[i], nullptr, work, (void *)i);
  for (pthread_t thread : threads) pthread_join(thread, nullptr);
}
