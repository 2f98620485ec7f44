-- Expressions

-- The value of [an expression](expressions.md) just before a tick, as gdb prints it, with the contents of containers.
-- It is read in the frame of `stack_at` that `depth` names. A name that is not there is an error.
CREATE MACRO eval(expression, time, depth := 0, pid := NULL, tid := NULL) AS
  copal_eval(expression::VARCHAR, time::BIGINT, depth::BIGINT, pid::BIGINT, tid::BIGINT);

-- Its number, signed by its type, as a `HUGEINT`. A pointer gives its address, and a real number is truncated. It is NULL
-- if the value cannot be had.
CREATE MACRO eval_int(expression, time, depth := 0, pid := NULL, tid := NULL) AS
  TRY_CAST(copal_eval_digits(expression::VARCHAR, time::BIGINT, depth::BIGINT, pid::BIGINT, tid::BIGINT) AS HUGEINT);

-- Likewise, as a `DOUBLE`.
CREATE MACRO eval_double(expression, time, depth := 0, pid := NULL, tid := NULL) AS
  copal_eval_double(expression::VARCHAR, time::BIGINT, depth::BIGINT, pid::BIGINT, tid::BIGINT);

-- Each member or element of an expression's value, or of what that points to. If they cannot all be listed, the last row
-- is named `...` and its `value` says why.
--   name VARCHAR: As in `price`, `[2]` or `["pear"]`.
--   type VARCHAR, value VARCHAR, address, size: As in `locals_at`.
--   expression VARCHAR: One that gives it, for `eval`, `fields` or `history_of`; NULL if there is none.
CREATE MACRO fields(expression, time, depth := 0, pid := NULL, tid := NULL) AS TABLE
  SELECT unnest(copal_fields(expression::VARCHAR, time::BIGINT, depth::BIGINT, pid::BIGINT, tid::BIGINT), max_depth := 2);

-- Each write to the object that an expression gives at a time, [while it lived](expressions.md#histories), in time order.
-- A write to several members has a row for each.
--   time, pid, tid, function VARCHAR, file VARCHAR, line: As in `memory_writes`.
--   member VARCHAR: As in `items[2].price`; NULL if the object has no members.
--   old_value VARCHAR, new_value VARCHAR: That member before and after, as `eval` prints it.
--   number DOUBLE: The new value, if it is a number or a pointer.
CREATE MACRO history_of(expression, time, depth := 0, pid := NULL, tid := NULL) AS TABLE
  SELECT unnest(copal_history_of(expression::VARCHAR, time::BIGINT, depth::BIGINT, pid::BIGINT, tid::BIGINT), max_depth := 2);
