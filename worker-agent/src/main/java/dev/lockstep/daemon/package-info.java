/**
 * Assembles and runs an agent: a worker that registers again after any outage, a candidate for coordinator and an HTTP
 * server. The Guice modules show the object graph; start at {@code AgentModule}. Internal.
 */
@NullMarked
package dev.lockstep.daemon;

import org.jspecify.annotations.NullMarked;
