package dev.lockstep.cli.coordination;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.job.Text;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;

/** Says who we are, so that someone on another host can find us. */
final class Identity {
    private Identity() {}

    /** "backup.sh (ada@db1, pid 812)". Arguments are left out, since they may be secret. */
    static String describe(List<String> command) throws IOException {
        String process = System.getProperty("user.name") + "@" + hostName() + ", pid "
                + ProcessHandle.current().pid();
        String program = command.isEmpty() ? "lockstep" : command.get(0).replaceFirst(".*/", "");
        return Text.abbreviate(program, 24) + " (" + process + ")";
    }

    /** The JDK gives the name only after looking it up in DNS, which can be slow or fail. */
    private static String hostName() throws IOException {
        try (InputStream output = new ProcessBuilder("uname", "-n").start().getInputStream()) {
            return new String(output.readAllBytes(), UTF_8).strip();
        }
    }
}
