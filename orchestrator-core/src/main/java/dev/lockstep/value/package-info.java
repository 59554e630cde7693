/**
 * Small values that know nothing of jobs: bytes, sets of indices, lists of items, the limits and the wording of
 * amounts. They need only the JDK. Internal.
 */
@NullMarked
package dev.lockstep.value;

import org.jspecify.annotations.NullMarked;
