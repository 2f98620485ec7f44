package dev.copal.diagnosis.findings;

import java.util.List;

/** A finding, with the moments that show it, the latest first. */
public record Evidence(Topic topic, List<Moment> moments) {}
