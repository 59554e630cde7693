/**
 * What workers, commands and the coordinator send each other through ZooKeeper: invitations, offers, reports and
 * requests. Times are milliseconds since the epoch. Internal.
 */
@NullMarked
package dev.lockstep.job.protocol;

import org.jspecify.annotations.NullMarked;
