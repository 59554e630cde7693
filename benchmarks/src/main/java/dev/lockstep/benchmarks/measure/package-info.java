/**
 * Repeats measurements, reads the machine's counters, and formats the results as a table.
 */
@NullMarked
package dev.lockstep.benchmarks.measure;

import org.jspecify.annotations.NullMarked;
