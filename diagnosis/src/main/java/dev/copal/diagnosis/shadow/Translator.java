package dev.copal.diagnosis.shadow;

import dev.copal.program.Program;
import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.CodeKind;
import dev.copal.program.names.Symbols;
import dev.copal.symbols.ObjectFile;
import dev.copal.trace.model.Block;
import dev.copal.trace.replay.Recipe;
import dev.copal.trace.replay.jit.RecipeCompiler;
import dev.copal.x86.flow.FlowDecoder;
import java.util.IdentityHashMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Makes each block's {@link ShadowBlock}, once. Thread-safe, so that a scan's workers can do it
 * ahead of the replay.
 */
final class Translator {
  private final Symbols symbols;
  private final boolean withRows;
  private final @Nullable RecipeCompiler compiler;
  private final VariableFinder variables;
  private final FlowDecoder decoder = new FlowDecoder();
  private final AtomicReferenceArray<@Nullable ShadowBlock> byId;
  private final IdentityHashMap<ObjectFile, Boolean> isGo = new IdentityHashMap<>();

  Translator(
      Program program,
      VariableTable variables,
      @Nullable RecipeCompiler compiler,
      boolean withRows) {
    this.compiler = compiler;
    this.withRows = withRows;
    this.variables = new VariableFinder(variables);
    symbols = program.symbols();
    byId = new AtomicReferenceArray<>(program.trace().blocks().idLimit());
  }

  ShadowBlock of(Block block) {
    ShadowBlock known = byId.get(block.id());
    return known != null ? known : translate(block);
  }

  private synchronized ShadowBlock translate(Block block) {
    ShadowBlock known = byId.get(block.id());
    if (known != null) {
      return known;
    }
    CodeAddress code = symbols.code(block, block.pc());
    var translation = new ShadowBlock(block, scrutinyOf(code), decoder);
    new Annotator(translation).annotate();
    if (code != null && translation.scrutiny == ShadowBlock.Scrutiny.PROGRAM) {
      variables.annotate(translation, code);
    }
    if (compiler != null) {
      Recipe recipe = block.recipe(false);
      translation.code =
          compiler.compile(recipe, withRows, new ShadowCompiler(translation, recipe.steps));
    }
    byId.set(block.id(), translation);
    return translation;
  }

  private ShadowBlock.Scrutiny scrutinyOf(@Nullable CodeAddress code) {
    // Go moves its stacks, and has a heap of its own.
    if (code == null
        || code.module().startsWith("ld-linux")
        || isGo.computeIfAbsent(code.file(), ObjectFile::isGo)) {
      return ShadowBlock.Scrutiny.NONE;
    }
    return code.kind() == CodeKind.PROGRAM
        ? ShadowBlock.Scrutiny.PROGRAM
        : ShadowBlock.Scrutiny.RUNTIME;
  }

  synchronized boolean metGo() {
    return isGo.containsValue(true);
  }
}
