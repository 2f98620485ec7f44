package dev.copal.program.syscalls;

import static dev.copal.program.syscalls.Literals.named;
import static dev.copal.program.syscalls.Literals.pointer;

import dev.copal.base.ByteString;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Prints the addresses, options and messages of sockets. */
final class SocketStructures {
  private static final int AF_UNIX = 1;
  private static final int AF_INET = 2;
  private static final int AF_INET6 = 10;
  private static final int LARGEST_ADDRESS = 128;
  private static final int DATA_AT = 2;
  private static final int IN_ADDRESS_AT = 4;
  private static final int IN_BYTES = 16;
  private static final int IN6_FLOW_AT = 4;
  private static final int IN6_ADDRESS_AT = 8;
  private static final int IN6_SCOPE_AT = 24;
  private static final int IN6_BYTES = 28;
  private static final int IN6_GROUPS = 8;

  /** Two or more groups that are zero. The longest such row is written as two colons. */
  private static final Pattern ZERO_GROUPS = Pattern.compile("(?:^|:)0(?::0)+(?::|$)");

  private static final int MSG_NAME_LENGTH_AT = 8;
  private static final int MSG_IOV_AT = 16;
  private static final int MSG_IOV_LENGTH_AT = 24;
  private static final int MSG_CONTROL_AT = 32;
  private static final int MSG_CONTROL_LENGTH_AT = 40;
  private static final int MSG_FLAGS_AT = 48;

  private SocketStructures() {}

  /**
   * How much a call filled in, given the address of its length: no more than there was room for.
   */
  static int filled(RecordedCall call, long address) {
    ByteBuffer room = call.read(address, Integer.BYTES, false);
    ByteBuffer needed = call.read(address, Integer.BYTES, true);
    return room == null || needed == null ? 0 : Math.min(room.getInt(), needed.getInt());
  }

  static String length(RecordedCall call, long address) {
    return call.structure(
        address,
        Integer.BYTES,
        false,
        before -> {
          ByteBuffer after = call.succeeded() ? call.read(address, Integer.BYTES, true) : null;
          return "[" + change(before.getInt(0), (after == null ? before : after).getInt(0)) + "]";
        });
  }

  static String option(RecordedCall call, long address, int length, boolean after) {
    return length == Integer.BYTES
        ? call.structure(address, length, after, value -> "[" + value.getInt() + "]")
        : call.bytes(address, length, after);
  }

  static String address(RecordedCall call, long address, int length, boolean after) {
    return length < DATA_AT
        ? pointer(address)
        : call.structure(
            address,
            Math.min(length, LARGEST_ADDRESS),
            after,
            bytes ->
                "{sa_family="
                    + named("FAMILY", bytes.getChar(0))
                    + (bytes.limit() == DATA_AT ? "" : ", " + details(bytes))
                    + "}");
  }

  static String message(RecordedCall call, long address, boolean after) {
    ByteBuffer given = call.read(address, MSG_FLAGS_AT + Integer.BYTES, false);
    ByteBuffer header = call.read(address, MSG_FLAGS_AT + Integer.BYTES, after);
    if (given == null || header == null) {
      return pointer(address);
    }
    int room = given.getInt(MSG_NAME_LENGTH_AT);
    int length = header.getInt(MSG_NAME_LENGTH_AT);
    long vectors = header.getLong(MSG_IOV_LENGTH_AT);
    long control = header.getLong(MSG_CONTROL_LENGTH_AT);
    return "{msg_name=%s, msg_namelen=%s, msg_iov=%s, msg_iovlen=%s, %smsg_controllen=%s, msg_flags=%s}"
        .formatted(
            address(call, header.getLong(0), Math.min(room, length), after),
            change(room, length),
            call.iovecs(
                header.getLong(MSG_IOV_AT), vectors, after ? call.result() : Long.MAX_VALUE, after),
            vectors,
            control == 0 ? "" : "msg_control=" + pointer(header.getLong(MSG_CONTROL_AT)) + ", ",
            control,
            named("MESSAGE", header.getInt(MSG_FLAGS_AT)));
  }

  private static String change(int before, int after) {
    return before == after ? Integer.toString(before) : before + " => " + after;
  }

  private static String details(ByteBuffer address) {
    int family = address.getChar(0);
    byte[] bytes = RecordedCall.contents(address);
    ByteBuffer network = ByteBuffer.wrap(bytes);
    if (family == AF_UNIX) {
      // A name that starts with NUL is abstract, and all its bytes count.
      return "sun_path="
          + (bytes[DATA_AT] == 0
              ? "@" + Literals.quoted(ByteString.of(bytes, DATA_AT + 1, bytes.length))
              : Literals.quoted(bytes, DATA_AT, bytes.length));
    } else if (family == AF_INET && bytes.length >= IN_BYTES) {
      return "sin_port=htons(%s), sin_addr=inet_addr(\"%s\")"
          .formatted((int) network.getChar(DATA_AT), dotted(bytes, IN_ADDRESS_AT));
    } else if (family == AF_INET6 && bytes.length >= IN6_BYTES) {
      return "sin6_port=htons(%s), sin6_flowinfo=htonl(%s), inet_pton(AF_INET6, \"%s\", &sin6_addr), sin6_scope_id=%s"
          .formatted(
              (int) network.getChar(DATA_AT),
              Integer.toUnsignedString(network.getInt(IN6_FLOW_AT)),
              groups(network),
              Integer.toUnsignedString(address.getInt(IN6_SCOPE_AT)));
    }
    return "sa_data=" + Literals.quoted(ByteString.of(bytes, DATA_AT, bytes.length));
  }

  private static String dotted(byte[] bytes, int from) {
    return IntStream.range(from, from + Integer.BYTES)
        .mapToObj(at -> Integer.toString(Byte.toUnsignedInt(bytes[at])))
        .collect(Collectors.joining("."));
  }

  /** An IPv6 address as {@code inet_ntop} writes it. Java's own classes do not shorten one. */
  private static String groups(ByteBuffer network) {
    String full =
        IntStream.range(0, IN6_GROUPS)
            .mapToObj(i -> Integer.toHexString(network.getChar(IN6_ADDRESS_AT + i * Short.BYTES)))
            .collect(Collectors.joining(":"));
    if (full.startsWith("0:0:0:0:0:ffff:")) {
      return "::ffff:" + dotted(RecordedCall.contents(network), IN6_SCOPE_AT - Integer.BYTES);
    }
    return ZERO_GROUPS
        .matcher(full)
        .results()
        .max(Comparator.comparingInt(zeros -> zeros.group().replace(":", "").length()))
        .map(zeros -> full.substring(0, zeros.start()) + "::" + full.substring(zeros.end()))
        .orElse(full);
  }
}
