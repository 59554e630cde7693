/** Completion scripts for bash and zsh, made from the commands' own definitions. Internal.
 */
@NullMarked
package dev.lockstep.cli.completion;

import org.jspecify.annotations.NullMarked;
