/**
 * Rules that move a job on: opening and closing phases, taking in reports, retrying, answering requests and starting
 * scheduled runs. Internal.
 */
@NullMarked
package dev.lockstep.scheduler.flow;

import org.jspecify.annotations.NullMarked;
