package dev.lockstep.worker;

/** A host's two clocks. Decisions use the monotonic one; the wall clock only supplies timestamps for stored records. */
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
