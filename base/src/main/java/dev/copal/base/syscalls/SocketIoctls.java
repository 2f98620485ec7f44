package dev.copal.base.syscalls;

import static dev.copal.base.syscalls.Rules.UNKNOWN;
import static dev.copal.base.syscalls.Rules.all;
import static dev.copal.base.syscalls.Rules.fixed;
import static dev.copal.base.syscalls.Rules.headed;
import static dev.copal.base.syscalls.Rules.through;
import static dev.copal.base.syscalls.Rules.valueResult;
import static dev.copal.base.syscalls.Sizes.ARPREQ;
import static dev.copal.base.syscalls.Sizes.ETHTOOL_CHANNELS;
import static dev.copal.base.syscalls.Sizes.ETHTOOL_CMD;
import static dev.copal.base.syscalls.Sizes.ETHTOOL_COALESCE;
import static dev.copal.base.syscalls.Sizes.ETHTOOL_DRVINFO;
import static dev.copal.base.syscalls.Sizes.ETHTOOL_GSTRINGS;
import static dev.copal.base.syscalls.Sizes.ETHTOOL_LINK_SETTINGS;
import static dev.copal.base.syscalls.Sizes.ETHTOOL_PAUSEPARAM;
import static dev.copal.base.syscalls.Sizes.ETHTOOL_PERM_ADDR;
import static dev.copal.base.syscalls.Sizes.ETHTOOL_RINGPARAM;
import static dev.copal.base.syscalls.Sizes.ETHTOOL_STATS;
import static dev.copal.base.syscalls.Sizes.ETHTOOL_TS_INFO;
import static dev.copal.base.syscalls.Sizes.ETHTOOL_VALUE;
import static dev.copal.base.syscalls.Sizes.ETHTOOL_WOLINFO;
import static dev.copal.base.syscalls.Sizes.IFREQ;
import static dev.copal.base.syscalls.Sizes.INT;
import static dev.copal.base.syscalls.Sizes.LONG;
import static dev.copal.base.syscalls.Sizes.TIMESPEC;

/** Sockets and network interfaces. */
final class SocketIoctls {
  private static final int IFCONF_BUFFER = 8;
  private static final int IFREQ_DATA = 16;
  private static final int ETHTOOL_COUNT = 4;
  private static final int ETHTOOL_STRING_COUNT = 8;
  private static final int ETHTOOL_STRING = 32;
  private static final int ETHTOOL_MASK_WORDS = 15;
  private static final int ETHTOOL_MASKS = 3;

  /** Selected by the first field of the structure that ifr_data points to. */
  static final Commands ETHTOOL =
      new Commands(call -> call.memory().unsigned(call.word(2)), UNKNOWN)
          .on("ETHTOOL_GSET=1", fixed(2, ETHTOOL_CMD))
          .on("ETHTOOL_GDRVINFO=3", fixed(2, ETHTOOL_DRVINFO))
          .on("ETHTOOL_GWOL=5", fixed(2, ETHTOOL_WOLINFO))
          .on("ETHTOOL_GCOALESCE=0xe", fixed(2, ETHTOOL_COALESCE))
          .on("ETHTOOL_GRINGPARAM=0x10", fixed(2, ETHTOOL_RINGPARAM))
          .on("ETHTOOL_GPAUSEPARAM=0x12", fixed(2, ETHTOOL_PAUSEPARAM))
          .on("ETHTOOL_GCHANNELS=0x3c", fixed(2, ETHTOOL_CHANNELS))
          .on("ETHTOOL_GET_TS_INFO=0x41", fixed(2, ETHTOOL_TS_INFO))
          .on(
              "ETHTOOL_GSTRINGS=0x1b",
              headed(2, ETHTOOL_GSTRINGS, ETHTOOL_STRING_COUNT, ETHTOOL_STRING))
          .on("ETHTOOL_GSTATS=0x1d", headed(2, ETHTOOL_STATS, ETHTOOL_COUNT, LONG))
          .on("ETHTOOL_GPERMADDR=0x20", headed(2, ETHTOOL_PERM_ADDR, ETHTOOL_COUNT, 1))
          .on("ETHTOOL_GLINKSETTINGS=0x4c", SocketIoctls::linkSettings)
          .on(
              """
              ETHTOOL_GMSGLVL=7 ETHTOOL_GLINK=0xa ETHTOOL_GRXCSUM=0x14 ETHTOOL_GTXCSUM=0x16
              ETHTOOL_GSG=0x18 ETHTOOL_GTSO=0x1e ETHTOOL_GGSO=0x23 ETHTOOL_GFLAGS=0x25
              ETHTOOL_GPFLAGS=0x27 ETHTOOL_GGRO=0x2b
              """,
              fixed(2, ETHTOOL_VALUE));

  private SocketIoctls() {}

  static void addTo(Commands requests) {
    requests
        .on("FIOGETOWN=0x8903 SIOCGPGRP=0x8904 SIOCATMARK=0x8905 SIOCOUTQNSD=0x894b", fixed(2, INT))
        .on("SIOCGSTAMP_OLD=0x8906 SIOCGSTAMPNS_OLD=0x8907", fixed(2, TIMESPEC))
        .on("SIOCGSTAMP_NEW=0x80108906 SIOCGSTAMPNS_NEW=0x80108907", Ioctls.ENCODED)
        .on("SIOCGIFCONF=0x8912", SocketIoctls::interfaces)
        .on("SIOCGARP=0x8954", fixed(2, ARPREQ))
        .on("SIOCETHTOOL=0x8946", all(fixed(2, IFREQ), through(2, IFREQ_DATA, ETHTOOL)))
        // The whole request is copied back, not just the answer.
        .on(
            """
            SIOCGIFNAME=0x8910 SIOCGIFFLAGS=0x8913 SIOCGIFADDR=0x8915 SIOCGIFDSTADDR=0x8917
            SIOCGIFBRDADDR=0x8919 SIOCGIFNETMASK=0x891b SIOCGIFMETRIC=0x891d SIOCGIFMTU=0x8921
            SIOCGIFHWADDR=0x8927 SIOCGIFINDEX=0x8933 SIOCGIFTXQLEN=0x8942 SIOCGMIIPHY=0x8947
            SIOCGMIIREG=0x8948 SIOCGIFMAP=0x8970 TUNSETIFF=0x400454ca TUNGETIFF=0x800454d2
            """,
            fixed(2, IFREQ))
        .on("TUNGETFEATURES=0x800454cf", Ioctls.ENCODED)
        .nothing(
            """
            FIOSETOWN=0x8901 SIOCSPGRP=0x8902 SIOCADDRT=0x890b SIOCDELRT=0x890c SIOCSIFFLAGS=0x8914
            SIOCSIFADDR=0x8916 SIOCSIFDSTADDR=0x8918 SIOCSIFBRDADDR=0x891a SIOCSIFNETMASK=0x891c
            SIOCSIFMTU=0x8922 SIOCSIFHWADDR=0x8924 SIOCADDMULTI=0x8931 SIOCDELMULTI=0x8932
            SIOCDIFADDR=0x8936 SIOCGSKNS=0x894c SIOCDARP=0x8953 SIOCSARP=0x8955
            TUNSETPERSIST=0x400454cb TUNSETOWNER=0x400454cc TUNSETGROUP=0x400454ce
            """);
  }

  private static Rule.Effect interfaces(Invocation call) {
    long buffer = call.memory().word(call.word(2) + IFCONF_BUFFER);
    return valueResult(3, 2).enter(call.with(3, buffer));
  }

  /** A negative number of words is the kernel telling the caller how many to ask for. */
  private static Rule.Effect linkSettings(Invocation call) {
    return out -> {
      if (out.succeededOrFaulted()) {
        long words = Math.max(0, out.memory().struct(call.word(2) + ETHTOOL_MASK_WORDS, 1).get());
        out.wrote(call.word(2), ETHTOOL_LINK_SETTINGS + words * ETHTOOL_MASKS * INT);
      }
    };
  }
}
