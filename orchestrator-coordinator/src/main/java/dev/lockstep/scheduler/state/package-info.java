/**
 * The coordinator's copy of the store in memory, and the changes that alter it. Rules in the other packages can only
 * read it. Internal.
 */
@NullMarked
package dev.lockstep.scheduler.state;

import org.jspecify.annotations.NullMarked;
