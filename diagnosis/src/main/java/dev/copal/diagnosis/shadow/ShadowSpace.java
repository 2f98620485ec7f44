package dev.copal.diagnosis.shadow;

/** The shadow of one address space. */
public record ShadowSpace(ShadowMemory memory, HeapBlocks blocks) {}
