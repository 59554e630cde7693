/**
 * What the coordinator stores about a job, its phases and its tasks, and which requests that state allows. Times are
 * milliseconds since the epoch. Internal.
 */
@NullMarked
package dev.lockstep.job.state;

import org.jspecify.annotations.NullMarked;
