// build: -mrdrnd
// Takes every kind of input in the directory argv[1], and prints what it got. Built with -DTRACED it
// prints more and has other addresses; each further flag makes it ask for something else.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

#ifdef TRACED
#define TRACE(...) fprintf(stderr, __VA_ARGS__)
#define PADDING 5000
#else
#define TRACE(...)
#define PADDING 1
#endif

struct connection {
  char padding[PADDING];
  int descriptor;
  const char *name;
};

static void files(void) {
  char line[PADDING + 64] = "";
#ifdef OTHER_FILE
  FILE *in = fopen("other", "r");
#else
  FILE *in = fopen("input", "r");
#endif
  printf("read %s", fgets(line, 64, in));
  struct stat status;
  fstat(fileno(in), &status);
  char *mapped = mmap(NULL, status.st_size, PROT_READ, MAP_SHARED, fileno(in), 0);
  printf("inode %lu, mapped %s", status.st_ino, mapped);
  DIR *directory = opendir(".");
  for (struct dirent *entry; (entry = readdir(directory));) printf("entry %s\n", entry->d_name);

  char name[] = "scratch-XXXXXX";
  FILE *out = fdopen(mkstemp(name), "w");
#ifdef TRACED
  setvbuf(out, line, _IOFBF, 1000);
#endif
  for (int i = 0; i < 2000; i++) fprintf(out, "line %d\n", i);
#ifdef OTHER_BYTES
  fputs("more\n", out);
#endif
  fclose(out);
  rename(name, "result");
  unlink("input");
}

static void network(void) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t length = sizeof address;
  struct connection *server = malloc(sizeof *server);
  *server = (struct connection){.descriptor = socket(AF_INET, SOCK_DGRAM, 0), .name = "server"};
  bind(server->descriptor, (void *)&address, length);
  getsockname(server->descriptor, (void *)&address, &length);
#ifdef OTHER_REQUEST
  sendto(socket(AF_INET, SOCK_DGRAM, 0), "hello again", 11, 0, (void *)&address, length);
#else
  sendto(socket(AF_INET, SOCK_DGRAM, 0), "hello world", 11, 0, (void *)&address, length);
#endif

  struct pollfd polled = {server->descriptor, POLLIN};
  poll(&polled, 1, -1);
  int epoll = epoll_create1(0);
  struct epoll_event event = {EPOLLIN, {.ptr = server}};
  epoll_ctl(epoll, EPOLL_CTL_ADD, server->descriptor, &event);
  epoll_wait(epoll, &event, 1, -1);
  struct connection *ready = event.data.ptr;

  char head[PADDING + 8] = "", tail[16] = "";
  struct iovec parts[] = {{head, 6}, {tail, 15}};
  struct msghdr message = {&address, sizeof address, parts, 2};
  recvmsg(ready->descriptor, &message, 0);
  printf("%s got '%s' '%s' from port %d, events %d\n", ready->name, head, tail,
         ntohs(address.sin_port), polled.revents);
}

static void chance(void) {
  struct timespec now;
  struct timeval day;
  unsigned long random;
  clock_gettime(CLOCK_MONOTONIC, &now);
  TRACE("trace: between the clocks, in process %d\n", getpid());
  gettimeofday(&day, NULL);
  getrandom(&random, sizeof random, 0);
  printf("clocks %ld %ld %ld\n", now.tv_nsec, day.tv_usec, time(NULL));
  printf("random %lx %lx\n", random, *(unsigned long *)getauxval(AT_RANDOM));
  unsigned long long drawn = 0;
  while (__builtin_cpu_supports("rdrnd") && !_rdrand64_step(&drawn)) {}
  printf("hardware %llx %llx\n", drawn, __rdtsc());
  printf("ids %d %d, variable %s\n", getpid(), getppid(), getenv("RECORDED"));
}

int main(int argc, char **argv) {
  TRACE("trace: start\n");
#ifdef TRACED
  printf("trace: %d arguments\n", argc);
#endif
  if (chdir(argv[1])) return 1;
  files();
  network();
  chance();
  return 3;
}
