/** Starts one process and reads its output: with {@code posix_spawn} on Linux, and through bash elsewhere. Internal. */
@NullMarked
package dev.lockstep.process.launch;

import org.jspecify.annotations.NullMarked;
