/**
 * Starts the systems that are measured, Lockstep and its peers, as real processes, and runs work on them.
 */
@NullMarked
package dev.lockstep.benchmarks.runner;

import org.jspecify.annotations.NullMarked;
