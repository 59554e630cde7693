package dev.lockstep.cli.coordination;

import dev.lockstep.value.HostName;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.util.List;

/** Describes this process, so that a user on another host can find the holder of a lock or a gate. */
final class HolderDescription {
    private HolderDescription() {}

    /** For example, "backup.sh (ada@db1, pid 812)". Arguments are left out, since they may be secret. */
    static String describe(List<String> command) throws IOException {
        String process = System.getProperty("user.name") + "@" + HostName.get() + ", pid "
                + ProcessHandle.current().pid();
        String program = command.isEmpty() ? "lockstep" : command.get(0).replaceFirst(".*/", "");
        return Text.abbreviate(program, 24) + " (" + process + ")";
    }
}
