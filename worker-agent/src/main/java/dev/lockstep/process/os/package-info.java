/** Reads what the operating system reports about this JVM and its host: variables, limits and /proc. Internal. */
@NullMarked
package dev.lockstep.process.os;

import org.jspecify.annotations.NullMarked;
