/**
 * Counts ZooKeeper requests, by running the real coordinator and workers in one JVM with task launching stubbed.
 */
@NullMarked
package dev.lockstep.benchmarks.stub;

import org.jspecify.annotations.NullMarked;
