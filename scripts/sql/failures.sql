-- What went wrong in a batch: points without a time, expectations that failed, and runs that didn't finish.
--
--   sqlite3 -box results.db < scripts/sql/failures.sql
--   sqlite3 -box -cmd '.parameter set :run 12' results.db < scripts/sql/failures.sql
--
-- :run  any run of the batch. Default: the latest, leaving out the rounds of nightlies and of `runner ab`.
--
-- A skipped point is no failure: the device can't run it. `cause` is the error's first line; results.error has it all.

WITH described AS (
  SELECT *, purpose IN ('confirm', 'ab') AS is_round FROM runs
),
chosen AS (
  SELECT batch, is_round FROM described
  WHERE run_id = :run OR (:run IS NULL AND NOT is_round)
  ORDER BY started_at DESC, run_id DESC LIMIT 1
),
batch AS (
  SELECT described.* FROM chosen JOIN described USING (batch, is_round)
)
SELECT r.experiment, r.run_id, r.predicted, p.params, p.status AS what,
       substr(p.error, 1, instr(p.error || char(10), char(10)) - 1) AS cause
FROM batch AS r JOIN results AS p USING (run_id)
WHERE p.status NOT IN ('ok', 'skipped')
UNION ALL
SELECT r.experiment, r.run_id, r.predicted, p.params, 'expectation', e.that || coalesce(': ' || e.detail, '')
FROM batch AS r JOIN expectations AS e USING (run_id) LEFT JOIN results AS p USING (point_id)
WHERE e.outcome = 'failed'
UNION ALL
SELECT experiment, run_id, predicted, NULL, status,
       (SELECT count(*) FROM results WHERE run_id = batch.run_id) || ' of ' || planned_points || ' points are stored'
FROM batch WHERE status != 'complete'
UNION ALL
-- Nothing went wrong in no batch at all, either. That mustn't look like success.
SELECT NULL, :run, NULL, NULL, 'no such run', NULL WHERE NOT EXISTS (SELECT * FROM chosen)
ORDER BY 1, 2, 5, 4;
