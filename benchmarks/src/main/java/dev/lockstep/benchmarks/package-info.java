/**
 * What {@code benchmarks/run} runs. A {@code Row} has each {@code Runner} do the same {@code Workload} in turn, or loads
 * a cluster in one way, and adds what it measured to the {@code Table}.
 */
@NullMarked
package dev.lockstep.benchmarks;

import org.jspecify.annotations.NullMarked;
