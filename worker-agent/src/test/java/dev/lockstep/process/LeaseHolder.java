package dev.lockstep.process;

import dev.lockstep.process.launch.Exit;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** A JVM for tests to kill and freeze. It runs one script under a lease that it keeps renewing. */
final class LeaseHolder {
    private LeaseHolder() {}

    /** The arguments are a fixture's name, a folder, the lease's length in seconds, and the script. */
    public static void main(String[] arguments) throws Exception {
        Path folder = Path.of(arguments[1]);
        long lease = TimeUnit.SECONDS.toNanos(Long.parseLong(arguments[2]));
        try (Supervisor supervisor = SupervisorFixture.valueOf(arguments[0]).open(folder)) {
            supervisor.extendLease(System.nanoTime() + lease);
            Child child = supervisor.start(SupervisorFixture.script(folder, arguments[3]));
            Optional<Exit> exit = Optional.empty();
            while (exit.isEmpty()) {
                supervisor.extendLease(System.nanoTime() + lease);
                exit = child.await(Duration.ofMillis(50), System.out);
            }
            System.out.println((exit.get().lost() ? "lost" : exit.get().reason()) + ", expired "
                    + !supervisor.extendLease(System.nanoTime() + lease));
        }
    }
}
