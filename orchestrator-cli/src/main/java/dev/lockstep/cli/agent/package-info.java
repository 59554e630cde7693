/** The two commands that start workers: {@code agent} on a cluster, and {@code run} on this machine alone. Internal.
 */
@NullMarked
package dev.lockstep.cli.agent;

import org.jspecify.annotations.NullMarked;
