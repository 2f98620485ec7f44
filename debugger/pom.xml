<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.copal</groupId>
    <artifactId>copal</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>debugger</artifactId>
  <description>gdb's remote protocol and the Debug Adapter Protocol, answered from a trace.</description>

  <dependencies>
    <dependency>
      <groupId>dev.copal</groupId>
      <artifactId>program</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.eclipse.lsp4j</groupId>
      <artifactId>org.eclipse.lsp4j.debug</artifactId>
      <version>0.24.0</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- The extension for VS Code, which is a zip file. -->
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <version>3.1.0</version>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <copy todir="${project.build.directory}/vscode" overwrite="true">
                  <fileset dir="src/main/vscode"/>
                  <filterset>
                    <filter token="VERSION" value="${project.version}"/>
                  </filterset>
                </copy>
                <zip destfile="${project.build.directory}/copal.vsix" basedir="${project.build.directory}/vscode"/>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
