/**
 * Basic types that every other package uses: bytes, sets of indices, lists of items, limits, formatting of text, and
 * the kinds and wording of errors. They know nothing of jobs, and need only the JDK. Internal.
 */
@NullMarked
package dev.lockstep.value;

import org.jspecify.annotations.NullMarked;
