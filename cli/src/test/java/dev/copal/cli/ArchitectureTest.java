package dev.copal.cli;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.Architectures.LayeredArchitecture;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  /** Each module's package, and the modules that it may use along with what those use. */
  private static final Map<String, List<String>> MAY_USE =
      Map.ofEntries(
          Map.entry("x86", List.of()),
          Map.entry("trace", List.of()),
          Map.entry("symbols", List.of()),
          Map.entry("instrument", List.of("x86", "trace")),
          Map.entry("dbt", List.of("instrument", "trace")),
          Map.entry("writer", List.of("trace")),
          Map.entry("index", List.of("trace", "symbols", "x86")),
          Map.entry("analysis", List.of("index")),
          Map.entry("sql", List.of("analysis")),
          Map.entry("debugger", List.of("sql")),
          Map.entry("viewer", List.of("sql")),
          Map.entry("cli", List.of("sql", "debugger", "viewer", "dbt", "writer")));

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
  void thePartsOfTheRecorderAndOfTheCommandsFormNoCycle() {
    slices().matching("dev.copal.dbt.(*)..").should().beFreeOfCycles().check(PRODUCT);
    slices().matching("dev.copal.cli.(*)..").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void theWorkingsOfTheRecorderStayInItsModule() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.copal.dbt..")
        .should()
        .dependOnClassesThat(
            resideInAPackage("dev.copal.dbt.*")
                .and(resideOutsideOfPackages("..linux", "..syscalls")))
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

  private static Stream<String> reachable(String module) {
    return Stream.concat(
        Stream.of(module), MAY_USE.get(module).stream().flatMap(ArchitectureTest::reachable));
  }

  private static String packagesOf(String module) {
    return "dev.copal." + module + "..";
  }
}
