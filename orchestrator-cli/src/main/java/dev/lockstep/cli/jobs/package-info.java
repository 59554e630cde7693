/** Internal. The commands that submit, inspect and steer jobs. */
@NullMarked
package dev.lockstep.cli.jobs;

import org.jspecify.annotations.NullMarked;
