package dev.copal.program.heap;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class WrappersTest {
  @Test
  void allocatorsAreToldFromConstructorsByName() {
    assertThat(
            List.of(
                "xmalloc",
                "g_malloc0",
                "xstrndup",
                "Pool<int>::allocate",
                "Node::operator new",
                "luaM_realloc_"))
        .allMatch(Wrappers::isNamedLikeAnAllocator);
    assertThat(
            List.of("alloc_node", "new_node", "allocate_table", "malloc_stats::print", "duplicate"))
        .noneMatch(Wrappers::isNamedLikeAnAllocator);
  }
}
