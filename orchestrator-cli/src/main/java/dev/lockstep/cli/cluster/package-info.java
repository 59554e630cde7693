/**
 * The commands that administer a cluster: its key, ZooKeeper servers, workers, schedules and stored format. Internal.
 */
@NullMarked
package dev.lockstep.cli.cluster;

import org.jspecify.annotations.NullMarked;
