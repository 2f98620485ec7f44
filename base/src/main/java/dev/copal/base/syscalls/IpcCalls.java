package dev.copal.base.syscalls;

import static dev.copal.base.syscalls.Rules.NOTHING;
import static dev.copal.base.syscalls.Rules.all;
import static dev.copal.base.syscalls.Rules.changedPrefix;
import static dev.copal.base.syscalls.Rules.counted;
import static dev.copal.base.syscalls.Rules.field;
import static dev.copal.base.syscalls.Rules.fixed;
import static dev.copal.base.syscalls.Sizes.INT;
import static dev.copal.base.syscalls.Sizes.LONG;
import static dev.copal.base.syscalls.Sizes.MQ_ATTR;
import static dev.copal.base.syscalls.Sizes.MSGINFO;
import static dev.copal.base.syscalls.Sizes.MSQID64_DS;
import static dev.copal.base.syscalls.Sizes.SEMID64_DS;
import static dev.copal.base.syscalls.Sizes.SEMINFO;
import static dev.copal.base.syscalls.Sizes.SHMID64_DS;
import static dev.copal.base.syscalls.Sizes.SHMINFO64;
import static dev.copal.base.syscalls.Sizes.SHM_INFO;
import static dev.copal.base.syscalls.Sizes.SHORT;

/** System V IPC and POSIX message queues. */
final class IpcCalls {
  /** A semaphore's number in its set is an unsigned short. */
  private static final long MOST_SEMAPHORES = 1 << Short.SIZE;

  private static final Commands SHMCTL =
      Commands.by(1)
          .on("IPC_STAT=2 SHM_STAT=13 SHM_STAT_ANY=15", fixed(2, SHMID64_DS))
          .on("IPC_INFO=3", fixed(2, SHMINFO64))
          .on("SHM_INFO=14", fixed(2, SHM_INFO))
          .nothing("IPC_RMID=0 IPC_SET=1 SHM_LOCK=11 SHM_UNLOCK=12");

  private static final Commands MSGCTL =
      Commands.by(1)
          .on("IPC_STAT=2 MSG_STAT=11 MSG_STAT_ANY=13", fixed(2, MSQID64_DS))
          .on("IPC_INFO=3 MSG_INFO=12", fixed(2, MSGINFO))
          .nothing("IPC_RMID=0 IPC_SET=1");

  private static final Commands SEMCTL =
      Commands.by(2)
          .on("IPC_STAT=2 SEM_STAT=18 SEM_STAT_ANY=20", fixed(3, SEMID64_DS))
          .on("IPC_INFO=3 SEM_INFO=19", fixed(3, SEMINFO))
          .on(
              "GETALL=13",
              all(fixed(3, SHORT), changedPrefix(3, SHORT, _ -> MOST_SEMAPHORES * SHORT)))
          .nothing(
              "IPC_RMID=0 IPC_SET=1 GETPID=11 GETVAL=12 GETNCNT=14 GETZCNT=15 SETVAL=16 SETALL=17");

  private IpcCalls() {}

  static void addTo(TableBuilder rows) {
    rows.add(SHMCTL, Syscall.SHMCTL);
    rows.add(MSGCTL, Syscall.MSGCTL);
    rows.add(SEMCTL, Syscall.SEMCTL);
    rows.add(all(fixed(1, LONG), field(1, LONG, counted(1, 2))), Syscall.MSGRCV);
    rows.add(
        NOTHING,
        Syscall.SHMGET,
        Syscall.SHMAT,
        Syscall.SHMDT,
        Syscall.MSGGET,
        Syscall.MSGSND,
        Syscall.SEMGET,
        Syscall.SEMOP,
        Syscall.SEMTIMEDOP);

    rows.add(all(counted(1, 2), fixed(3, INT)), Syscall.MQ_TIMEDRECEIVE);
    rows.add(fixed(2, MQ_ATTR), Syscall.MQ_GETSETATTR);
    rows.add(NOTHING, Syscall.MQ_OPEN, Syscall.MQ_UNLINK, Syscall.MQ_TIMEDSEND, Syscall.MQ_NOTIFY);
  }
}
