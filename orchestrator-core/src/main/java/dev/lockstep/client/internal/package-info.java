/**
 * The one read model and the operations on a cluster, which the public client, the commands and the
 * dashboard share. Every method throws {@code RefusedException} for a wrong name or state. Internal.
 */
@NullMarked
package dev.lockstep.client.internal;

import org.jspecify.annotations.NullMarked;
