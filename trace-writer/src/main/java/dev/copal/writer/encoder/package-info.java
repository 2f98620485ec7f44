/**
 * Turns the raw log into segments. One pass of compiled code does all the work that each run of a
 * block needs: it runs the recipe, keeps the values that were not predicted, codes the order of
 * blocks, tallies accesses by page and notes calls. Start at {@link
 * dev.copal.writer.encoder.SegmentEncoder}.
 */
@NullMarked
package dev.copal.writer.encoder;

import org.jspecify.annotations.NullMarked;
