/**
 * Reads and changes a cluster on behalf of users. The public client, the commands and the dashboard all call {@link
 * dev.lockstep.client.internal.ReadModel} to read and {@link dev.lockstep.client.internal.Operations} to write. Their
 * methods throw {@code RefusedException} for a wrong name or state. Internal.
 */
@NullMarked
package dev.lockstep.client.internal;

import org.jspecify.annotations.NullMarked;
