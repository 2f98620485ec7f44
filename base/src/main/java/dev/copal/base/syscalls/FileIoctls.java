package dev.copal.base.syscalls;

import static dev.copal.base.syscalls.Rules.all;
import static dev.copal.base.syscalls.Rules.changedPrefix;
import static dev.copal.base.syscalls.Rules.fixed;
import static dev.copal.base.syscalls.Rules.ifChanged;
import static dev.copal.base.syscalls.Rules.sized;
import static dev.copal.base.syscalls.Sizes.FIEMAP;
import static dev.copal.base.syscalls.Sizes.FIEMAP_EXTENT;
import static dev.copal.base.syscalls.Sizes.FILE_DEDUPE_RANGE;
import static dev.copal.base.syscalls.Sizes.FILE_DEDUPE_RANGE_INFO;
import static dev.copal.base.syscalls.Sizes.HD_GEOMETRY;
import static dev.copal.base.syscalls.Sizes.INT;
import static dev.copal.base.syscalls.Sizes.LONG;
import static dev.copal.base.syscalls.Sizes.LOOP_INFO64;
import static dev.copal.base.syscalls.Sizes.SHORT;

/** Files, block devices and the kernel's special descriptors. */
final class FileIoctls {
  private static final int FIEMAP_MAPPED = 20;
  private static final int FIEMAP_ROOM = 24;
  private static final int DEDUPE_COUNT = 16;
  private static final int FSLABEL_MAX = 256;

  private FileIoctls() {}

  static void addTo(Commands requests) {
    requests
        .on("FIONREAD=0x541b FIBMAP=1 FIGETBSZ=2", fixed(2, INT))
        .on("FIOQSIZE=0x5460", fixed(2, LONG))
        // Their numbers say long, but the kernel stores an int.
        .on(
            "FS_IOC_GETFLAGS=0x80086601 FS_IOC_GETVERSION=0x80087601 BLKBSZGET=0x80081270",
            fixed(2, INT))
        .on("FS_IOC_FIEMAP=0xc020660b", all(FileIoctls::extents, ifChanged(2, FIEMAP)))
        .on("FIDEDUPERANGE=0xc0189436", sized(2, FileIoctls::dedupeSize))
        .on("FS_IOC_GETFSLABEL=0x81009431", changedPrefix(2, 1, _ -> FSLABEL_MAX))
        .on(
            """
            FS_IOC_FSGETXATTR=0x801c581f FS_IOC_GETFSUUID=0x80111500
            FS_IOC_GETFSSYSFSPATH=0x80811501 FITRIM=0xc0185879
            """,
            Ioctls.ENCODED)
        .nothing(
            """
            FIONBIO=0x5421 FIONCLEX=0x5450 FIOCLEX=0x5451 FIOASYNC=0x5452 FICLONE=0x40049409
            FICLONERANGE=0x4020940d FS_IOC_SETFLAGS=0x40086602 FS_IOC_SETVERSION=0x40087602
            FS_IOC_FSSETXATTR=0x401c5820 FS_IOC_SETFSLABEL=0x41009432 FIFREEZE=0xc0045877
            FITHAW=0xc0045878
            """);

    requests
        .on("BLKSECTGET=0x1267 BLKROTATIONAL=0x127e", fixed(2, SHORT))
        .on(
            """
            BLKROGET=0x125e BLKSSZGET=0x1268 BLKIOMIN=0x1278 BLKIOOPT=0x1279 BLKALIGNOFF=0x127a
            BLKPBSZGET=0x127b BLKDISCARDZEROES=0x127c
            """,
            fixed(2, INT))
        .on("BLKGETSIZE=0x1260 BLKRAGET=0x1263 BLKFRAGET=0x1265", fixed(2, LONG))
        .on("BLKGETSIZE64=0x80081272 BLKGETDISKSEQ=0x80081280", Ioctls.ENCODED)
        .on("HDIO_GETGEO=0x301", fixed(2, HD_GEOMETRY))
        .on("LOOP_GET_STATUS64=0x4c05", fixed(2, LOOP_INFO64))
        .nothing(
            """
            BLKROSET=0x125d BLKRRPART=0x125f BLKFLSBUF=0x1261 BLKRASET=0x1262 BLKBSZSET=0x40081271
            BLKDISCARD=0x1277 BLKSECDISCARD=0x127d BLKZEROOUT=0x127f LOOP_SET_FD=0x4c00
            LOOP_CLR_FD=0x4c01 LOOP_SET_STATUS64=0x4c04 LOOP_CONFIGURE=0x4c0a
            LOOP_CTL_GET_FREE=0x4c82
            """);

    requests
        .on("NS_GET_OWNER_UID=0xb704", fixed(2, INT))
        .on(
            """
            RNDGETENTCNT=0x80045200 RTC_RD_TIME=0x80247009 PERF_EVENT_IOC_ID=0x80082407
            SECCOMP_IOCTL_NOTIF_RECV=0xc0502100 UFFDIO_API=0xc018aa3f
            """,
            Ioctls.ENCODED)
        .nothing(
            """
            NS_GET_USERNS=0xb701 NS_GET_PARENT=0xb702 NS_GET_NSTYPE=0xb703
            PERF_EVENT_IOC_ENABLE=0x2400 PERF_EVENT_IOC_DISABLE=0x2401 PERF_EVENT_IOC_REFRESH=0x2402
            PERF_EVENT_IOC_RESET=0x2403 PERF_EVENT_IOC_PERIOD=0x40082404
            PERF_EVENT_IOC_SET_OUTPUT=0x2405 SECCOMP_IOCTL_NOTIF_SEND=0xc0182101
            SECCOMP_IOCTL_NOTIF_ID_VALID=0x40082102 SECCOMP_IOCTL_NOTIF_ADDFD=0x40182103
            TFD_IOC_SET_TICKS=0x40085400
            """);
  }

  /** With no room for extents it only counts them. */
  private static Rule.Effect extents(Invocation call) {
    long address = call.word(2);
    long room = call.memory().unsigned(address + FIEMAP_ROOM);
    return out -> {
      if (out.succeededOrFaulted()) {
        long count = out.faulted() ? room : out.memory().unsigned(address + FIEMAP_MAPPED);
        out.wrote(address, FIEMAP + Math.min(room, count) * FIEMAP_EXTENT);
      }
    };
  }

  private static long dedupeSize(Invocation call) {
    long count = call.memory().struct(call.word(2) + DEDUPE_COUNT, SHORT).getChar();
    return FILE_DEDUPE_RANGE + count * FILE_DEDUPE_RANGE_INFO;
  }
}
