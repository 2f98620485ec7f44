package dev.copal.symbols.values;

/** A parameter or a local variable, in one frame. */
public record Variable(String name, Value value, boolean parameter) {}
