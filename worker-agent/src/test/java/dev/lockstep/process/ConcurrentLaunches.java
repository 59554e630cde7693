package dev.lockstep.process;

import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/**
 * A JVM that is in the middle of many launches whenever a test kills it. Its arguments are a fixture's name and a
 * folder.
 */
final class ConcurrentLaunches {
    private ConcurrentLaunches() {}

    public static void main(String[] arguments) throws IOException {
        Path folder = Path.of(arguments[1]);
        Supervisor supervisor = SupervisorFixture.valueOf(arguments[0]).open(folder);
        supervisor.extendLease(System.nanoTime() + TimeUnit.HOURS.toNanos(1));
        ExecutorService threads = Executors.newFixedThreadPool(32);
        for (int launch = 0; launch < 200; launch++) {
            threads.submit(() -> supervisor.start(SupervisorFixture.command(folder, "env", "-i", "sleep", "120")));
        }
    }
}
