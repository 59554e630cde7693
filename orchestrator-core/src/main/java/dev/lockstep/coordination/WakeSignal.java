package dev.lockstep.coordination;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.Semaphore;

/** Wakes one thread's loop. A signal is kept until the loop next waits, and several signals count as one. */
public final class WakeSignal {
    private final Semaphore signals = new Semaphore(0);

    public void signal() {
        if (signals.availablePermits() == 0) {
            signals.release();
        }
    }

    /** Waits for a signal until the timeout, and returns whether there was one. */
    public boolean await(Duration timeout) {
        boolean signalled = Uninterruptibles.tryAcquireUninterruptibly(signals, timeout);
        return signals.drainPermits() > 0 || signalled;
    }
}
