/**
 * Deletes the folders of deleted jobs from an agent's disk, and protects those that belong to another cluster or that a
 * restore of ZooKeeper has lost. Internal.
 */
@NullMarked
package dev.lockstep.cleanup;

import org.jspecify.annotations.NullMarked;
