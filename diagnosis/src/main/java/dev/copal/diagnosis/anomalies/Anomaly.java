package dev.copal.diagnosis.anomalies;

/**
 * The first time that a run departs from a profile at one point.
 *
 * @param where a source line, or a module and an address
 * @param subject as in "argument n", "result", "store to total" or "line"
 * @param score from 0 to 1: how unlike the passing runs it is. It is no probability.
 */
public record Anomaly(
    String function, String where, long time, String subject, Departure departure, double score) {
  static Anomaly at(Point point, long time, Departure departure, double score) {
    return new Anomaly(point.function(), point.where(), time, point.subject(), departure, score);
  }
}
