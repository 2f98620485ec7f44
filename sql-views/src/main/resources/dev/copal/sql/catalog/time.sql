-- Real time

-- When a tick was, as a `TIMESTAMP` in UTC. NULL outside the trace, and in a trace of format 1.
CREATE MACRO wall_time(time) AS make_timestamp(copal_wall_time(time::BIGINT));

-- The first time whose `wall_time` is not before a moment, or else the trace's end. NULL in a trace of format 1.
CREATE MACRO time_at(moment) AS copal_time_at(epoch_us(moment::TIMESTAMP));
