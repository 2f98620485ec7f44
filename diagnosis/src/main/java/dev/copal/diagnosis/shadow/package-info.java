/**
 * A replay that carries a shadow beside each register and byte: which of its bits are defined, and
 * which object a pointer was made from. It judges nothing itself: see {@link
 * dev.copal.diagnosis.shadow.ShadowListener}.
 */
@NullMarked
package dev.copal.diagnosis.shadow;

import org.jspecify.annotations.NullMarked;
