package dev.lockstep.connection;

import com.google.common.net.HostAndPort;
import java.util.List;
import java.util.function.IntSupplier;

/** Where a cluster's ZooKeeper servers listen. */
public sealed interface Servers {
    List<HostAndPort> current();

    /** The servers that a user named. */
    record Listed(List<HostAndPort> current) implements Servers {}

    /**
     * The embedded server of the local state. Another process takes it over when its owner exits, sometimes on a new
     * port.
     */
    record Local(IntSupplier port) implements Servers {
        @Override
        public List<HostAndPort> current() {
            return List.of(HostAndPort.fromParts("127.0.0.1", port.getAsInt()));
        }
    }
}
