package dev.lockstep.agent;

/** The two clocks of a host. Decisions use the monotonic one; the other only dates records. */
public interface Clocks {
    Clocks SYSTEM = new Clocks() {
        @Override
        public long nanos() {
            return System.nanoTime();
        }

        @Override
        public long wallMillis() {
            return System.currentTimeMillis();
        }
    };

    /** As {@link System#nanoTime}. */
    long nanos();

    long wallMillis();
}
