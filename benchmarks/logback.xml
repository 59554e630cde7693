<configuration>
  <appender name="errors" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%level %msg%n</pattern>
    </encoder>
  </appender>
  <logger name="dev.lockstep" level="WARN"/>
  <root level="OFF">
    <appender-ref ref="errors"/>
  </root>
</configuration>
