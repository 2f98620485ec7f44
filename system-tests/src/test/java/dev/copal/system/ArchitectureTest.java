package dev.copal.system;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.Architectures.LayeredArchitecture;
import dev.copal.program.Program;
import dev.copal.program.addresses.Addresses;
import dev.copal.program.calls.CallSpans;
import dev.copal.program.calls.Calls;
import dev.copal.program.heap.Heap;
import dev.copal.program.io.DataTransfers;
import dev.copal.program.io.OpenDescriptors;
import dev.copal.program.io.Output;
import dev.copal.program.names.OwnCode;
import dev.copal.program.names.Symbols;
import dev.copal.program.navigation.Schedule;
import dev.copal.program.navigation.Stepper;
import dev.copal.program.origin.Origins;
import dev.copal.program.sources.SourceKeeper;
import dev.copal.program.sources.Sources;
import dev.copal.program.syscalls.SyscallTexts;
import dev.copal.program.threads.ThreadNames;
import dev.copal.program.time.RealTime;
import dev.copal.program.values.Values;
import dev.copal.system.support.Copal;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ArchitectureTest {
  /** Each module's package, and the modules that it may use along with what those use. */
  private static final Map<String, List<String>> MAY_USE =
      Map.ofEntries(
          Map.entry("base", List.of()),
          Map.entry("x86", List.of()),
          Map.entry("trace", List.of("base")),
          Map.entry("instrument", List.of("x86", "trace")),
          Map.entry("dbt", List.of("instrument")),
          Map.entry("writer", List.of("trace")),
          Map.entry("symbols", List.of("base")),
          Map.entry("index", List.of("trace", "symbols", "x86")),
          Map.entry("program", List.of("index")),
          Map.entry("rerun", List.of("program", "dbt", "writer")),
          Map.entry("diagnosis", List.of("program")),
          Map.entry("sql", List.of("diagnosis")),
          Map.entry("debugger", List.of("diagnosis")),
          Map.entry("viewer", List.of("sql")),
          Map.entry("cli", List.of("sql", "debugger", "viewer", "rerun")));

  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.copal");

  @Test
  void modulesUseOnlyWhatTheTableAllows() {
    LayeredArchitecture rule =
        layeredArchitecture().consideringOnlyDependenciesInLayers().withOptionalLayers(true);
    for (String module : MAY_USE.keySet()) {
      rule = rule.layer(module).definedBy(packagesOf(module));
    }
    for (String module : MAY_USE.keySet()) {
      rule = rule.whereLayer(module).mayOnlyAccessLayers(reachable(module).toArray(String[]::new));
    }
    rule.check(PRODUCT);
  }

  @Test
  void everyClassBelongsToAModuleOfTheTable() {
    String[] packages =
        MAY_USE.keySet().stream().map(ArchitectureTest::packagesOf).toArray(String[]::new);
    classes().should().resideInAnyPackage(packages).check(PRODUCT);
  }

  @Test
  void onlyProgramWiresTheAnalyses() {
    List<Class<?>> parts =
        List.of(
            Symbols.class,
            OwnCode.class,
            Calls.class,
            CallSpans.class,
            Heap.class,
            Values.class,
            Addresses.class,
            Output.class,
            OpenDescriptors.class,
            DataTransfers.class,
            SyscallTexts.class,
            RealTime.class,
            ThreadNames.class,
            Sources.class,
            SourceKeeper.class,
            Origins.class,
            Schedule.class,
            Stepper.class);
    noClasses()
        .that()
        .doNotBelongToAnyOf(Program.class)
        .should()
        .callConstructorWhere(
            DescribedPredicate.describe(
                "it makes a part of Program",
                call -> parts.stream().anyMatch(call.getTargetOwner()::isEquivalentTo)))
        .check(PRODUCT);
  }

  @ParameterizedTest
  @ValueSource(strings = {"dbt", "program", "diagnosis", "cli"})
  void thePackagesOfAModuleFormNoCycle(String module) {
    slices().matching("dev.copal." + module + ".(*)..").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void theWorkingsOfTheRecorderStayInItsModule() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.copal.dbt..")
        .should()
        .dependOnClassesThat(
            resideInAPackage("dev.copal.dbt.*").and(resideOutsideOfPackages("..linux")))
        .check(PRODUCT);
  }

  @Test
  void onlyTheBridgeKnowsTheDuckDbDriver() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.copal.sql.duckdb..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.duckdb..")
        .check(PRODUCT);
  }

  /** The JVM ignores a pattern that matches nothing, so a rename would only show as a slowdown. */
  @Test
  void theCompilerDirectivesNameMethodsThatExist() throws IOException {
    List<String> methods =
        PRODUCT.stream()
            .flatMap(type -> type.getMethods().stream())
            .map(method -> method.getOwner().getName().replace('.', '/') + "." + method.getName())
            .toList();
    String directives =
        Files.readString(Copal.ROOT.resolve("cli/src/main/jvm/view-compilers.json"));
    assertThat(Pattern.compile("dev/copal/[^\"]+").matcher(directives).results())
        .map(MatchResult::group)
        .isNotEmpty()
        .allMatch(
            pattern ->
                methods.stream()
                    .anyMatch(
                        Pattern.compile(pattern.replace(".", "\\.").replace("*", ".*"))
                            .asMatchPredicate()));
  }

  private static Stream<String> reachable(String module) {
    return Stream.concat(
        Stream.of(module), MAY_USE.get(module).stream().flatMap(ArchitectureTest::reachable));
  }

  private static String packagesOf(String module) {
    return "dev.copal." + module + "..";
  }
}
