package dev.copal.base.syscalls;

import static dev.copal.base.linux.Errno.E2BIG;
import static dev.copal.base.syscalls.Rules.NOTHING;
import static dev.copal.base.syscalls.Rules.UNKNOWN;
import static dev.copal.base.syscalls.Rules.all;
import static dev.copal.base.syscalls.Rules.always;
import static dev.copal.base.syscalls.Rules.changedPrefix;
import static dev.copal.base.syscalls.Rules.counted;
import static dev.copal.base.syscalls.Rules.elements;
import static dev.copal.base.syscalls.Rules.field;
import static dev.copal.base.syscalls.Rules.fixed;
import static dev.copal.base.syscalls.Rules.given;
import static dev.copal.base.syscalls.Rules.ifChanged;
import static dev.copal.base.syscalls.Rules.sized;
import static dev.copal.base.syscalls.Rules.through;
import static dev.copal.base.syscalls.Rules.unbounded;
import static dev.copal.base.syscalls.Rules.valueResult;
import static dev.copal.base.syscalls.Rules.when;
import static dev.copal.base.syscalls.Sizes.FS_DISK_QUOTA;
import static dev.copal.base.syscalls.Sizes.FS_QUOTA_STAT;
import static dev.copal.base.syscalls.Sizes.FS_QUOTA_STATV;
import static dev.copal.base.syscalls.Sizes.IF_DQBLK;
import static dev.copal.base.syscalls.Sizes.IF_DQINFO;
import static dev.copal.base.syscalls.Sizes.IF_NEXTDQBLK;
import static dev.copal.base.syscalls.Sizes.INT;
import static dev.copal.base.syscalls.Sizes.KEYCTL_PKEY_QUERY;
import static dev.copal.base.syscalls.Sizes.LONG;
import static dev.copal.base.syscalls.Sizes.NEW_UTSNAME;
import static dev.copal.base.syscalls.Sizes.SYSINFO;

import java.util.ArrayList;
import java.util.List;

/** The machine as a whole: its description, log, keys, quotas, security modules and BPF. */
final class MiscellaneousCalls {
  private static final int PERF_ATTRIBUTES_SIZE = 4;
  private static final int QUOTA_COMMAND_SHIFT = 8;
  private static final int NAME_MAX = 255;
  private static final int BPF_NEXT_ID = 4;
  private static final int BPF_LOG_SIZE = 28;
  private static final int BPF_LOG_BUFFER = 32;

  /** The verifier stores the log's full size, and corrects three sizes of records. */
  private static final List<Integer> BPF_SIZES_AT = List.of(76, 92, 136, 140);

  private static final Commands SYSLOG =
      Commands.by(0)
          .on(
              "SYSLOG_ACTION_READ=2 SYSLOG_ACTION_READ_ALL=3 SYSLOG_ACTION_READ_CLEAR=4",
              elements(1, 2, 1))
          .nothing(
              """
              SYSLOG_ACTION_CLOSE=0 SYSLOG_ACTION_OPEN=1 SYSLOG_ACTION_CLEAR=5
              SYSLOG_ACTION_CONSOLE_OFF=6 SYSLOG_ACTION_CONSOLE_ON=7 SYSLOG_ACTION_CONSOLE_LEVEL=8
              SYSLOG_ACTION_SIZE_UNREAD=9 SYSLOG_ACTION_SIZE_BUFFER=10
              """);

  /** The kernel has no names for these options. */
  private static final Commands SYSFS =
      Commands.by(0).on("name=2", MiscellaneousCalls::fileSystemName).nothing("index=1 count=3");

  private static final Commands KEYCTL =
      Commands.by(0)
          .on("KEYCTL_DESCRIBE=6", ifItFits(elements(2, 3, 1)))
          .on("KEYCTL_READ=11", ifItFits(counted(2, 3)))
          .on("KEYCTL_GET_SECURITY=17 KEYCTL_DH_COMPUTE=23", counted(2, 3))
          .on("KEYCTL_PKEY_QUERY=24", fixed(4, KEYCTL_PKEY_QUERY))
          .on("KEYCTL_PKEY_ENCRYPT=25 KEYCTL_PKEY_DECRYPT=26 KEYCTL_PKEY_SIGN=27", unbounded(4, 1))
          .on("KEYCTL_CAPABILITIES=31", sized(1, call -> call.word(2)))
          .nothing(
              """
              KEYCTL_GET_KEYRING_ID=0 KEYCTL_JOIN_SESSION_KEYRING=1 KEYCTL_UPDATE=2 KEYCTL_REVOKE=3
              KEYCTL_CHOWN=4 KEYCTL_SETPERM=5 KEYCTL_CLEAR=7 KEYCTL_LINK=8 KEYCTL_UNLINK=9
              KEYCTL_SEARCH=10 KEYCTL_INSTANTIATE=12 KEYCTL_NEGATE=13 KEYCTL_SET_REQKEY_KEYRING=14
              KEYCTL_SET_TIMEOUT=15 KEYCTL_ASSUME_AUTHORITY=16 KEYCTL_SESSION_TO_PARENT=18
              KEYCTL_REJECT=19 KEYCTL_INSTANTIATE_IOV=20 KEYCTL_INVALIDATE=21
              KEYCTL_GET_PERSISTENT=22 KEYCTL_PKEY_VERIFY=28 KEYCTL_RESTRICT_KEYRING=29
              KEYCTL_MOVE=30 KEYCTL_WATCH_KEY=32
              """);

  /** The size of a map's keys and values is not among the arguments, so look-ups are unknown. */
  private static final Commands BPF =
      Commands.by(0)
          .on("BPF_PROG_LOAD=5", MiscellaneousCalls::verifierLog)
          .on(
              """
              BPF_PROG_GET_NEXT_ID=11 BPF_MAP_GET_NEXT_ID=12 BPF_BTF_GET_NEXT_ID=23
              BPF_LINK_GET_NEXT_ID=31
              """,
              field(1, BPF_NEXT_ID, fixed(1, INT)))
          .nothing(
              """
              BPF_MAP_CREATE=0 BPF_MAP_UPDATE_ELEM=2 BPF_MAP_DELETE_ELEM=3 BPF_OBJ_PIN=6
              BPF_OBJ_GET=7 BPF_PROG_ATTACH=8 BPF_PROG_DETACH=9 BPF_PROG_GET_FD_BY_ID=13
              BPF_MAP_GET_FD_BY_ID=14 BPF_RAW_TRACEPOINT_OPEN=17 BPF_BTF_GET_FD_BY_ID=19
              BPF_MAP_FREEZE=22 BPF_LINK_CREATE=28 BPF_LINK_UPDATE=29 BPF_LINK_GET_FD_BY_ID=30
              BPF_ENABLE_STATS=32 BPF_ITER_CREATE=33 BPF_LINK_DETACH=34 BPF_PROG_BIND_MAP=35
              BPF_TOKEN_CREATE=36
              """);

  private MiscellaneousCalls() {}

  static void addTo(TableBuilder rows) {
    rows.add(fixed(0, NEW_UTSNAME), Syscall.UNAME);
    rows.add(fixed(0, SYSINFO), Syscall.SYSINFO);
    rows.add(counted(0, 1), Syscall.GETRANDOM);
    rows.add(SYSLOG, Syscall.SYSLOG);
    rows.add(SYSFS, Syscall.SYSFS);
    rows.add(KEYCTL, Syscall.KEYCTL);
    rows.add(BPF, Syscall.BPF);
    rows.add(quotas(0), Syscall.QUOTACTL);
    rows.add(quotas(1), Syscall.QUOTACTL_FD);
    rows.add(elements(1, 2, LONG), Syscall.LISTNS);
    rows.add(counted(1, 2), Syscall.LOOKUP_DCOOKIE);
    rows.add(
        when(out -> out.failedWith(E2BIG), field(0, PERF_ATTRIBUTES_SIZE, always(0, INT))),
        Syscall.PERF_EVENT_OPEN);
    // With room for some modules' answers only, it stores those and fails.
    rows.add(
        all(
            valueResult(1, 2),
            ifChanged(2, INT),
            when(
                out -> !out.succeeded(),
                changedPrefix(1, 1, call -> call.memory().unsigned(call.word(2))))),
        Syscall.LSM_GET_SELF_ATTR);
    rows.add(all(valueResult(0, 1), ifChanged(1, INT)), Syscall.LSM_LIST_MODULES);
    rows.add(
        NOTHING,
        Syscall.ADD_KEY,
        Syscall.REQUEST_KEY,
        Syscall.LSM_SET_SELF_ATTR,
        Syscall.LANDLOCK_CREATE_RULESET,
        Syscall.LANDLOCK_ADD_RULE,
        Syscall.LANDLOCK_RESTRICT_SELF);
    rows.add(
        NOTHING,
        Syscall.ACCT,
        Syscall.SWAPON,
        Syscall.SWAPOFF,
        Syscall.REBOOT,
        Syscall.SETHOSTNAME,
        Syscall.SETDOMAINNAME,
        Syscall.IOPL,
        Syscall.IOPERM,
        Syscall.VHANGUP,
        Syscall.INIT_MODULE,
        Syscall.FINIT_MODULE,
        Syscall.DELETE_MODULE,
        Syscall.KEXEC_LOAD,
        Syscall.KEXEC_FILE_LOAD);
    // Removed or never implemented, or only for the kernel's own trampolines.
    rows.add(
        UNKNOWN,
        Syscall.USELIB,
        Syscall._SYSCTL,
        Syscall.CREATE_MODULE,
        Syscall.GET_KERNEL_SYMS,
        Syscall.QUERY_MODULE,
        Syscall.NFSSERVCTL,
        Syscall.GETPMSG,
        Syscall.PUTPMSG,
        Syscall.AFS_SYSCALL,
        Syscall.TUXCALL,
        Syscall.SECURITY,
        Syscall.EPOLL_CTL_OLD,
        Syscall.EPOLL_WAIT_OLD,
        Syscall.VSERVER,
        Syscall.URETPROBE,
        Syscall.UPROBE);
  }

  private static Commands quotas(int command) {
    return new Commands(call -> call.unsigned(command) >>> QUOTA_COMMAND_SHIFT, UNKNOWN)
        .on("Q_GETFMT=0x800004", fixed(3, INT))
        .on("Q_GETINFO=0x800005", fixed(3, IF_DQINFO))
        .on("Q_GETQUOTA=0x800007", fixed(3, IF_DQBLK))
        .on("Q_GETNEXTQUOTA=0x800009", fixed(3, IF_NEXTDQBLK))
        .on("Q_XGETQUOTA=0x5803 Q_XGETNEXTQUOTA=0x5809", fixed(3, FS_DISK_QUOTA))
        .on("Q_XGETQSTAT=0x5805", fixed(3, FS_QUOTA_STAT))
        .on("Q_XGETQSTATV=0x5808", fixed(3, FS_QUOTA_STATV))
        .nothing(
            """
            Q_SYNC=0x800001 Q_QUOTAON=0x800002 Q_QUOTAOFF=0x800003 Q_SETINFO=0x800006
            Q_SETQUOTA=0x800008 Q_XQUOTAON=0x5801 Q_XQUOTAOFF=0x5802 Q_XSETQLIM=0x5804
            Q_XQUOTARM=0x5806 Q_XQUOTASYNC=0x5807
            """);
  }

  /** With too little room, keyctl gives the size that it needs and stores nothing. */
  private static Rule ifItFits(Rule rule) {
    return call ->
        when(out -> out.result() <= Outcome.transferable(call.word(3)), rule).enter(call);
  }

  private static Rule.Effect fileSystemName(Invocation call) {
    return out -> {
      if (out.succeededOrFaulted()) {
        byte[] name = out.memory().bytes(call.word(2), NAME_MAX);
        int length = 0;
        while (length < name.length && name[length] != 0) {
          length++;
        }
        out.wrote(call.word(2), length + 1);
      }
    };
  }

  /** The log is written whether or not the program is accepted. */
  private static Rule.Effect verifierLog(Invocation call) {
    long size = call.unsigned(2);
    long room = call.memory().unsigned(call.word(1) + BPF_LOG_SIZE);
    List<Rule> rules = new ArrayList<>();
    if (size >= BPF_LOG_BUFFER + LONG) {
      rules.add(through(1, BPF_LOG_BUFFER, changedPrefix(1, 1, _ -> room)));
    }
    BPF_SIZES_AT.forEach(
        at -> rules.add(given(_ -> size >= at + INT, field(1, at, ifChanged(1, INT)))));
    return all(rules.toArray(Rule[]::new)).enter(call);
  }
}
