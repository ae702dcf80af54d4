-- The fastest point of each experiment in a batch.
--
--   sqlite3 -box results.db < scripts/sql/best_point.sql
--   sqlite3 -box -cmd '.parameter set :run 12' -cmd '.parameter set :per size' results.db < scripts/sql/best_point.sql
--
-- :run  any run of the batch. Default: the latest, leaving out the rounds of nightlies and of `runner ab`.
-- :per  a parameter, to get the fastest point for each of its values. Otherwise the smallest problem wins.
--       An experiment that has no such parameter gets no row.
--
-- `close_rivals` counts the other points whose intervals reach into the winner's. Any of them may be as fast.

WITH described AS (
  SELECT *, purpose IN ('confirm', 'ab') AS is_round FROM runs
),
chosen AS (
  SELECT batch, is_round FROM described
  WHERE run_id = :run OR (:run IS NULL AND NOT is_round)
  ORDER BY started_at DESC, run_id DESC LIMIT 1
),
timed AS (
  SELECT p.*, r.gpu,
         -- Shards compete as one run. Other runs, as on several GPUs, each have a winner.
         json_array(lower(r.experiment), r.gpu, r.predicted, iif(r.shard IS NULL, r.run_id, NULL),
                    (SELECT value FROM json_each(p.params) WHERE key = :per)) AS contest
  FROM chosen JOIN described AS r USING (batch, is_round) JOIN results AS p USING (run_id)
  WHERE p.status = 'ok' AND (:per IS NULL OR :per IN (SELECT key FROM json_each(p.params)))
),
ranked AS (
  SELECT *, row_number() OVER (PARTITION BY contest ORDER BY median_us, point_id) AS place FROM timed
)
SELECT best.experiment, best.gpu, best.predicted, best.run_id, best.point_id, best.params,
       round(best.median_us, 3) AS median_us, round(best.speedup, 3) AS speedup,
       count(DISTINCT rival.params) AS close_rivals, best.doubtful
FROM ranked AS best
LEFT JOIN timed AS rival ON rival.contest = best.contest AND rival.params != best.params
  AND coalesce(rival.ci_low_us, rival.median_us) <= coalesce(best.ci_high_us, best.median_us)
WHERE best.place = 1
GROUP BY best.point_id
ORDER BY best.experiment, best.gpu, best.median_us;
