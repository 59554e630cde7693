/**
 * A worker: its claims, attempts and lease as decisions that take events and give actions, and the loop
 * that connects them to ZooKeeper and to the host. Internal.
 */
@NullMarked
package dev.lockstep.agent;

import org.jspecify.annotations.NullMarked;
