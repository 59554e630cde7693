/** A running agent: a worker that registers again after any outage, its candidacy and its HTTP server. Internal.
 */
@NullMarked
package dev.lockstep.daemon;

import org.jspecify.annotations.NullMarked;
