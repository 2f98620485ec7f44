package dev.copal.distribution;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class JavaClientIT {
  /**
   * Puts each module's pom and jar where {@code mvn install} would, but in a repository of our own,
   * which links to the user's for everything else.
   */
  private static final String INSTALL_AND_RUN =
      """
      set -e
      root=$1 theirs=$2 version=$3 trace=$4 ours=$PWD/repository
      mkdir -p "$ours/dev"
      for group in "$theirs"/* "$theirs"/dev/*; do
        name=${group#"$theirs"/}
        [ "$name" = dev ] || [ "$name" = dev/copal ] || ln -s "$group" "$ours/$name"
      done
      put() { install -D "$1" "$ours/dev/copal/$2/$version/$2-$version.${3-pom}"; }
      put "$root/pom.xml" copal
      for jar in "$root"/*/target/*-"$version".jar; do
        module=${jar%/target/*}
        put "$jar" "${module##*/}" jar
        put "$module/pom.xml" "${module##*/}"
      done
      cp -r "$root/distribution/java-client/pom.xml" "$root/distribution/java-client/src" .
      mvn -B -q -o -Dmaven.repo.local="$ours" -Dtrace="$trace" compile exec:exec
      """;

  @Test
  void aProjectOfItsOwnQueriesATrace() {
    Tools.require("mvn");
    Path trace = Scratch.directory("client").resolve("trace");
    Copal.run("record", "-o", trace, "/bin/echo", "from the trace").succeeded();
    ProcessBuilder maven =
        new ProcessBuilder(
            "sh",
            "-c",
            INSTALL_AND_RUN,
            "sh",
            Copal.ROOT.toString(),
            System.getProperty("copal.repository"),
            System.getProperty("copal.version"),
            trace.toString());
    maven.directory(trace.getParent().toFile());
    maven.environment().put("JAVA_HOME", System.getProperty("java.home"));
    maven.environment().put("MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");

    assertThat(Outcome.of(maven, "").succeeded()).contains("from the trace\n");
  }
}
