/**
 * The command {@code benchmarks/run} and its rows. A {@code Row} has each {@code Runner} do the same work in turn, or
 * loads a cluster in one way, and adds what it measured to the {@code ResultTable}.
 */
@NullMarked
package dev.lockstep.benchmarks;

import org.jspecify.annotations.NullMarked;
