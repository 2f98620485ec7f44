package dev.copal.diagnosis.findings;

import java.util.List;

/** What a check found, in order of time, and what it could not look for. */
public record CheckReport(List<Finding> findings, List<Caveat> caveats) {}
