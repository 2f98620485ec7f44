package dev.copal.base.syscalls;

import static dev.copal.base.syscalls.Rules.NOTHING;
import static dev.copal.base.syscalls.Rules.UNKNOWN;
import static dev.copal.base.syscalls.Rules.all;
import static dev.copal.base.syscalls.Rules.field;
import static dev.copal.base.syscalls.Rules.ifChanged;
import static dev.copal.base.syscalls.Rules.valueResult;
import static dev.copal.base.syscalls.Sizes.INT;
import static dev.copal.base.syscalls.Sizes.SOCK_FILTER;

/** The options of getsockopt and setsockopt, by level. */
final class SocketOptions {
  private static final int FLOW_LABEL_AT = 16;

  /** In ip_msfilter and group_filter: the count of sources, which the sources follow. */
  private static final int MSFILTER_COUNT_AT = 12;

  private static final int MSFILTER_SOURCES_AT = 16;
  private static final int GROUP_FILTER_COUNT_AT = 140;
  private static final int GROUP_FILTER_SOURCES_AT = 144;
  private static final int SOCKADDR_STORAGE = 128;

  /** Most options follow the convention; a failure such as ERANGE may still give the length. */
  private static final Rule OPTION = all(valueResult(3, 4), ifChanged(4, INT));

  /** It may also write past its length, or through pointers in its value. */
  private static final Rule OPEN_ENDED = all(OPTION, UNKNOWN);

  private static final Rule GROUP_FILTER =
      sourceFilter(GROUP_FILTER_COUNT_AT, GROUP_FILTER_SOURCES_AT, SOCKADDR_STORAGE);

  static final Commands GET =
      new Commands(call -> call.unsigned(1), OPTION)
          .on("SOL_SOCKET=1", options(OPTION).on("SO_GET_FILTER=26", SocketOptions::filter))
          .on(
              "IPPROTO_IP=0",
              options(OPTION)
                  .on("IP_MSFILTER=41", sourceFilter(MSFILTER_COUNT_AT, MSFILTER_SOURCES_AT, INT))
                  .on("MCAST_MSFILTER=48", GROUP_FILTER)
                  .on("EBT_SO_GET_ENTRIES=129 EBT_SO_GET_INIT_ENTRIES=131", OPEN_ENDED))
          .on("IPPROTO_IPV6=41", options(OPTION).on("MCAST_MSFILTER=48", GROUP_FILTER))
          .on(
              "IPPROTO_TCP=6",
              options(OPTION).on("TCP_ZEROCOPY_RECEIVE=35 TCP_AO_GET_KEYS=41", OPEN_ENDED))
          .on("SOL_MPTCP=284", options(OPEN_ENDED).on("MPTCP_INFO=1", OPTION))
          .on("IPPROTO_SCTP=132 SOL_RDS=276", OPEN_ENDED);

  static final Commands SET =
      new Commands(call -> call.unsigned(1), NOTHING)
          // Replacing a netfilter table returns the old counters through a pointer.
          .on(
              "IPPROTO_IP=0",
              options(NOTHING)
                  .on(
                      "IPT_SO_SET_REPLACE=64 ARPT_SO_SET_REPLACE=96 EBT_SO_SET_ENTRIES=128",
                      UNKNOWN))
          .on(
              "IPPROTO_IPV6=41",
              options(NOTHING)
                  .on("IP6T_SO_SET_REPLACE=64", UNKNOWN)
                  // A request for no label in particular gets the one that the kernel chose.
                  .on("IPV6_FLOWLABEL_MGR=32", field(3, FLOW_LABEL_AT, ifChanged(3, INT))))
          // From then on, packets arrive in the memory that it registers.
          .on("SOL_XDP=283", options(NOTHING).on("XDP_UMEM_REG=4", UNKNOWN))
          .on("SOL_RDS=276", UNKNOWN);

  private SocketOptions() {}

  private static Commands options(Rule otherwise) {
    return new Commands(call -> call.unsigned(2), otherwise);
  }

  /** Here the length counts instructions, and a length of zero only asks for the count. */
  private static Rule.Effect filter(Invocation call) {
    int room = call.memory().integer(call.word(4));
    return out -> {
      if (out.succeededOrFaulted()) {
        long count = Math.min(room, out.memory().integer(call.word(4)));
        out.wrote(call.word(3), count * SOCK_FILTER);
        out.wrote(call.word(4), INT);
      }
    };
  }

  /** The room for multicast sources is the count in the value, whatever the length says. */
  private static Rule sourceFilter(int countAt, int sourcesAt, int sourceSize) {
    return call -> {
      long room = call.memory().unsigned(call.word(3) + countAt);
      return out -> {
        if (out.succeededOrFaulted()) {
          long count =
              out.faulted() ? room : Math.min(room, out.memory().unsigned(call.word(3) + countAt));
          out.wrote(call.word(3), sourcesAt + count * sourceSize);
          out.wrote(call.word(4), INT);
        }
      };
    };
  }
}
