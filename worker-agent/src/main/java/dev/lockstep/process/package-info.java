/** Starts processes, stops them with all their descendants, and kills them when a lease runs out. Internal.
 */
@NullMarked
package dev.lockstep.process;

import org.jspecify.annotations.NullMarked;
