<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
          xsi:schemaLocation="http://maven.apache.org/ASSEMBLY/2.2.0 https://maven.apache.org/xsd/assembly-2.2.0.xsd">
  <id>archive</id>
  <formats>
    <format>tar.gz</format>
  </formats>

  <fileSets>
    <fileSet>
      <directory>${project.parent.basedir}</directory>
      <outputDirectory>.</outputDirectory>
      <includes>
        <include>README.md</include>
        <include>bin/lockstep</include>
        <include>deploy/**</include>
        <include>docs/**</include>
        <include>job-specs/**</include>
      </includes>
      <excludes>
        <!-- Local state, and a key that was made for the Kubernetes manifests. -->
        <exclude>**/.lockstep/**</exclude>
        <exclude>**/*.key</exclude>
        <exclude>**/*.token</exclude>
        <exclude>deploy/debian/**</exclude>
      </excludes>
    </fileSet>
    <fileSet>
      <directory>${project.build.directory}/completions</directory>
      <outputDirectory>completions</outputDirectory>
    </fileSet>
  </fileSets>

  <files>
    <file>
      <source>${project.build.directory}/lib/lockstep.jar</source>
      <outputDirectory>lib</outputDirectory>
    </file>
  </files>

  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <useProjectArtifact>false</useProjectArtifact>
      <fileMode>0644</fileMode>
    </dependencySet>
  </dependencySets>
</assembly>
