/** Questions about a moment of a run that several judgements ask. */
@NullMarked
package dev.copal.diagnosis.scene;

import org.jspecify.annotations.NullMarked;
