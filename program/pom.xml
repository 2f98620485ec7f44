<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.copal</groupId>
    <artifactId>copal</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>program</artifactId>
  <description>The run in the source's terms: names, calls, heap blocks, values, input and output, origins and stepping.</description>

  <dependencies>
    <dependency>
      <groupId>dev.copal</groupId>
      <artifactId>indexer</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.copal</groupId>
      <artifactId>trace-writer</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
