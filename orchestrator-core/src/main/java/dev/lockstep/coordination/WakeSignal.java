package dev.lockstep.coordination;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.Semaphore;

/** Wakes one thread's loop. A ring is kept until it is heard, and many count as one. */
public final class WakeSignal {
    private final Semaphore rings = new Semaphore(0);

    public void signal() {
        if (rings.availablePermits() == 0) {
            rings.release();
        }
    }

    /** Waits for a ring, at most so long, and tells whether there was one. */
    public boolean await(Duration patience) {
        boolean rung = Uninterruptibles.tryAcquireUninterruptibly(rings, patience);
        return rings.drainPermits() > 0 || rung;
    }
}
