-- One point in every run that has it, oldest first, with what it ran on.
--
--   sqlite3 -box -cmd '.parameter set :point 345' results.db < scripts/sql/point_history.sql
--
-- :point  its point_id in any run, as best_point.sql and the experiment's view give it.
--         Default: the fastest point of the latest run.
--
-- Only like goes with like: the same experiment, parameters, clock, cache and model of GPU, and never a prediction
-- with a measurement. The rounds of nightlies and of `runner ab` are left out, since they hold chosen points.

WITH usual AS (
  SELECT * FROM runs WHERE purpose NOT IN ('confirm', 'ab')
),
chosen AS (
  SELECT p.experiment, p.params, p.clock, p.cache, p.predicted, r.gpu
  FROM results AS p JOIN runs AS r USING (run_id)
  WHERE p.point_id = coalesce(:point, (
    SELECT point_id FROM results
    WHERE status = 'ok' AND run_id = (SELECT run_id FROM usual ORDER BY started_at DESC, run_id DESC LIMIT 1)
    ORDER BY median_us, point_id LIMIT 1))
)
SELECT r.started_at, r.run_id, p.params, p.predicted, p.status, round(p.median_us, 3) AS median_us,
       round(p.median_us / lag(p.median_us) OVER (ORDER BY r.started_at, r.run_id), 3) AS over_previous,
       r.host, r.driver, substr(r.git_commit, 1, 12) AS git_commit,
       (SELECT group_concat(DISTINCT code_hash) FROM kernels WHERE point_id = p.point_id) AS code_hash,
       p.state, p.doubtful
FROM chosen
JOIN usual AS r USING (experiment, gpu, predicted)
JOIN results AS p ON p.run_id = r.run_id AND (p.params, p.clock, p.cache) = (chosen.params, chosen.clock, chosen.cache)
ORDER BY r.started_at, r.run_id;
