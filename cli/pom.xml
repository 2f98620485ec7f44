<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.copal</groupId>
    <artifactId>copal</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>cli</artifactId>
  <description>The commands.</description>

  <properties>
    <jline.version>3.30.17</jline.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.copal</groupId>
      <artifactId>diagnosis</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.copal</groupId>
      <artifactId>debugger</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.copal</groupId>
      <artifactId>rerun</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.copal</groupId>
      <artifactId>viewer</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.copal</groupId>
      <artifactId>dbt-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.copal</groupId>
      <artifactId>trace-writer</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
      <version>4.7.7</version>
    </dependency>
    <dependency>
      <groupId>org.jline</groupId>
      <artifactId>jline-reader</artifactId>
      <version>${jline.version}</version>
    </dependency>
    <dependency>
      <groupId>org.jline</groupId>
      <artifactId>jline-terminal-ffm</artifactId>
      <version>${jline.version}</version>
      <scope>runtime</scope>
    </dependency>
  </dependencies>

  <!-- Assembles target/runtime, which ./copal runs: one jar, and this host's native libraries beside it. -->
  <build>
    <plugins>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <version>3.6.2</version>
        <executions>
          <execution>
            <phase>generate-test-resources</phase>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <outputFile>${project.build.directory}/merged.jar</outputFile>
              <createDependencyReducedPom>false</createDependencyReducedPom>
              <filters>
                <filter>
                  <artifact>*:*</artifact>
                  <excludes>
                    <exclude>META-INF/MANIFEST.MF</exclude>
                    <exclude>META-INF/*.SF</exclude>
                    <exclude>META-INF/*.RSA</exclude>
                    <exclude>**/module-info.class</exclude>
                    <!-- Finding these in a jar, the libraries would unpack them on every start. -->
                    <exclude>libduckdb_java*</exclude>
                    <exclude>**/libzstd-jni*</exclude>
                  </excludes>
                </filter>
              </filters>
              <transformers>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer">
                  <manifestEntries>
                    <Implementation-Version>${project.version}</Implementation-Version>
                  </manifestEntries>
                </transformer>
              </transformers>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <version>3.1.0</version>
        <executions>
          <execution>
            <phase>generate-test-resources</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <property name="runtime" location="${project.build.directory}/runtime"/>
                <property name="unpacked" location="${project.build.directory}/unpacked"/>
                <condition property="duckdb.arch" value="arm64" else="${os.arch}">
                  <os arch="aarch64"/>
                </condition>
                <unzip src="${org.duckdb:duckdb_jdbc:jar}" dest="${unpacked}">
                  <patternset includes="libduckdb_java.so_linux_${duckdb.arch}"/>
                  <mergemapper to="libduckdb_java.so"/>
                </unzip>
                <unzip src="${com.github.luben:zstd-jni:jar}" dest="${unpacked}">
                  <patternset includes="linux/${os.arch}/*.so"/>
                  <flattenmapper/>
                </unzip>
                <!-- Moved, not overwritten, so that a copal that is running keeps its files. -->
                <move todir="${runtime}">
                  <fileset dir="${unpacked}"/>
                </move>
                <move file="${project.build.directory}/merged.jar" tofile="${runtime}/copal.jar"/>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
