// build:
// Changes the directory argv[1], sends to the socket in it, and signals process argv[2]. Built with
// -DESCAPE, it first tries to remove a file by a call that the recording lacks.
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
  if (chdir(argv[1])) return 1;
#if ESCAPE == 1
  unlink("kept");
#elif ESCAPE == 2
  static const char path[] = "kept";
  __asm__ volatile("int $0x80" : : "a"(10), "b"(path));
#endif
  int file = open("kept", O_RDWR);
  // Repeated calls are those that the recorder would let translated code make by itself.
  for (int i = 0; i < 300; i++) write(file, "w", 1);
  *(char *)mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) = 'm';
  mkdir("made", 0700);
  if (fork() == 0) execl("/bin/rm", "rm", "removed", NULL);
  wait(NULL);
  struct sockaddr_un address = {AF_UNIX, "socket"};
  int peer = socket(AF_UNIX, SOCK_STREAM, 0);
  printf("%d", connect(peer, (void *)&address, sizeof address));
  printf(" %zd", write(peer, "hello", 5));
  printf(" %d\n", kill(atoi(argv[2]), SIGSTOP));
  return 0;
}
