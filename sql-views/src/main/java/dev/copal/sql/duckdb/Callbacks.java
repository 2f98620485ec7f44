package dev.copal.sql.duckdb;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.copal.trace.model.TraceException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.file.NoSuchFileException;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** Lets DuckDB call Java, and hold Java objects between calls. */
final class Callbacks {
  /** Receives the callback's {@code info} and its second argument, which only bind needs. */
  interface Body {
    void run(long info, long second) throws Exception;
  }

  private static final long INVALID_INPUT_ERROR = 2001;

  private static final Map<Long, Object> HELD = new ConcurrentHashMap<>();
  private static final AtomicLong LAST_ID = new AtomicLong();
  private static final MethodHandle DISPATCH =
      method("dispatch", void.class, Body.class, long.class, long.class, long.class);
  private static final long RELEASE = stub(method("release", void.class, long.class));
  private static final long IS_SAME = stub(method("isSame", long.class, long.class, long.class));

  private Callbacks() {}

  /** A {@code void(info, context, error*)} that lasts as long as the JVM. */
  static long of(Body body) {
    return stub(DISPATCH.bindTo(body));
  }

  /** A {@code void(info, result, context, error*)} that lasts as long as the JVM. */
  static long ofBind(Body body) {
    return stub(MethodHandles.dropArguments(DISPATCH.bindTo(body), 2, long.class));
  }

  /** Passes {@code object} to a setter that takes an {@code opaque}: id, destructor, equality. */
  static void attach(Api setter, long owner, Object object) {
    long id = LAST_ID.incrementAndGet();
    HELD.put(id, object);
    try (Arena arena = Arena.ofConfined()) {
      setter.call(owner, arena.allocateFrom(JAVA_LONG, id, RELEASE, IS_SAME).address());
    }
  }

  static <T> T attached(Api getter, long owner, Class<T> type) {
    return type.cast(Objects.requireNonNull(HELD.get(getter.get(owner))));
  }

  static int heldCount() {
    return HELD.size();
  }

  static void release(long id) {
    HELD.remove(id);
  }

  /** DuckDB takes two calls of a function for the same only if what is attached to them is. */
  @SuppressWarnings("ReferenceEquality") // An equals method might throw.
  static long isSame(long first, long second) {
    return HELD.get(first) == HELD.get(second) ? 1 : 0;
  }

  /** Nothing may escape from here: an exception in an upcall ends the JVM. */
  static void dispatch(Body body, long info, long second, long errorSlot) {
    try {
      body.run(info, second);
    } catch (Throwable failure) {
      long error = NativeMemory.at(errorSlot, Long.BYTES).get(JAVA_LONG, 0);
      Api.ERROR_INFO_SET_CODE.callWithoutErrorSlot(error, INVALID_INPUT_ERROR);
      try (Arena arena = Arena.ofConfined()) {
        Api.ERROR_INFO_SET_TEXT.callWithoutErrorSlot(
            error, NativeMemory.string(arena, describe(failure)));
      }
    }
  }

  private static String describe(Throwable failure) {
    if (System.getenv("COPAL_DEBUG") != null) {
      failure.printStackTrace(System.err);
    }
    return switch (failure) {
      case UncheckedIOException wrapper -> describe(Objects.requireNonNull(wrapper.getCause()));
      case NoSuchFileException missing -> missing.getMessage() + ": no such file or directory";
      case IOException _, SQLException _, TraceException _, CancellationException _ ->
          Objects.requireNonNullElse(failure.getMessage(), failure.toString());
      case OutOfMemoryError _ -> "out of memory (COPAL_JAVA_OPTS=-Xmx... raises the limit)";
      default -> "internal error: " + failure;
    };
  }

  private static MethodHandle method(String name, Class<?> result, Class<?>... parameters) {
    try {
      return MethodHandles.lookup()
          .findStatic(Callbacks.class, name, MethodType.methodType(result, parameters));
    } catch (ReflectiveOperationException missing) {
      throw new LinkageError(name, missing);
    }
  }

  private static long stub(MethodHandle target) {
    MemoryLayout[] words = new MemoryLayout[target.type().parameterCount()];
    Arrays.fill(words, JAVA_LONG);
    FunctionDescriptor signature =
        target.type().returnType() == void.class
            ? FunctionDescriptor.ofVoid(words)
            : FunctionDescriptor.of(JAVA_LONG, words);
    return Linker.nativeLinker().upcallStub(target, signature, Arena.global()).address();
  }
}
