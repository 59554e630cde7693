/**
 * The real machine behind a worker: it turns attempts into processes and files, and serves logs and metrics. Internal.
 */
@NullMarked
package dev.lockstep.host;

import org.jspecify.annotations.NullMarked;
