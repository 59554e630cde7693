/** A job as people read it: a report, a live picture on a terminal, or plain lines anywhere else. Internal.
 */
@NullMarked
package dev.lockstep.cli.display;

import org.jspecify.annotations.NullMarked;
