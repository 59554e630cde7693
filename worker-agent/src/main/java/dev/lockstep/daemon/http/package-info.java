/** Serves an agent's logs, metrics and health check over HTTP. Internal. */
@NullMarked
package dev.lockstep.daemon.http;

import org.jspecify.annotations.NullMarked;
