-- What differs between two runs: first what they ran with, then their points, the largest slowdown first.
--
--   sqlite3 -box -cmd '.parameter set :a 12' -cmd '.parameter set :b 15' results.db < scripts/sql/what_changed.sql
--
-- :b  Default: the latest run, leaving out the rounds of nightlies and of `runner ab`.
-- :a  Default: the run of that experiment and model of GPU in the batch before.
--
-- A shard stands for its whole sweep. A point is listed if only one run has it, if it ended differently, or if the two
-- intervals are over 3% apart. They don't cover drift between runs; `runner compare` can. A ? marks a
-- doubtful time.

WITH usual AS (
  SELECT * FROM runs WHERE purpose NOT IN ('confirm', 'ab')
),
run_b AS (
  SELECT * FROM runs
  WHERE run_id = coalesce(:b, (SELECT run_id FROM usual ORDER BY started_at DESC, run_id DESC LIMIT 1))
),
run_a AS (
  SELECT * FROM runs WHERE run_id = coalesce(:a, (
    SELECT r.run_id FROM usual AS r JOIN run_b AS b USING (experiment, gpu, predicted)
    WHERE r.batch != b.batch AND (r.started_at, r.run_id) < (b.started_at, b.run_id)
    ORDER BY r.started_at DESC, r.run_id DESC LIMIT 1))
),
named AS (
  SELECT 'a' AS side, * FROM run_a UNION ALL SELECT 'b', * FROM run_b
),
-- A shard can be there twice, from another GPU or another attempt.
attempts AS (
  SELECT n.side, r.*, row_number() OVER (
    PARTITION BY n.side, r.shard ORDER BY r.status = 'complete' DESC, r.gpu_uuid IS n.gpu_uuid DESC, r.started_at DESC
  ) AS choice
  FROM named AS n JOIN runs AS r USING (batch, experiment, gpu, predicted, filtered)
  WHERE r.run_id = n.run_id OR (r.shard IS NOT NULL AND n.shard IS NOT NULL)
),
sides AS (
  -- With one of the two missing, everything would seem to have changed.
  SELECT * FROM attempts WHERE choice = 1 AND (SELECT count(*) FROM named) = 2
),
facts AS (
  SELECT side, key AS what, value FROM sides, json_each(json_object(
    'run', run_id, 'experiment', experiment, 'status', status, 'predicted', predicted, 'gpu', gpu, 'gpu_uuid', gpu_uuid,
    'host', host, 'driver', driver, 'toolkit', toolkit, 'git_commit', git_commit, 'git_dirty', git_dirty, 'file', file,
    'environment', environment))
  UNION ALL
  -- An input goes by its name, whichever folder it was in. The rtrim leaves the folder.
  SELECT side, 'input ' || substr(path, length(rtrim(path, replace(path, '/', ''))) + 1), hash
  FROM sides JOIN runner_inputs USING (run_id)
),
fact_pairs AS (
  SELECT what, group_concat(DISTINCT value) FILTER (WHERE side = 'a') AS a,
         group_concat(DISTINCT value) FILTER (WHERE side = 'b') AS b
  FROM (SELECT * FROM facts ORDER BY value) GROUP BY what
),
-- A baseline can be in several shards. The first is kept, unless another went wrong.
points AS MATERIALIZED (
  SELECT * FROM (
    SELECT side, p.*, row_number() OVER (
      PARTITION BY side, params ORDER BY p.status IN ('ok', 'skipped'), p.status != 'ok', shard
    ) AS copy
    FROM sides JOIN results AS p USING (run_id))
  WHERE copy = 1
),
pairs AS MATERIALIZED (
  SELECT params, a.point_id AS a_id, b.point_id AS b_id,
         printf('%.3f us%s, %s, %s', a.median_us, iif(a.doubtful, '?', ''), a.clock, a.cache) AS a_time,
         printf('%.3f us%s, %s, %s', b.median_us, iif(b.doubtful, '?', ''), b.clock, b.cache) AS b_time,
         a.status AS a_status, b.status AS b_status, a.state AS a_state, b.state AS b_state,
         (a.clock, a.cache, a.predicted) = (b.clock, b.cache, b.predicted) AS alike,
         b.median_us / a.median_us AS ratio,
         coalesce(b.ci_low_us, b.median_us) > 1.03 * coalesce(a.ci_high_us, a.median_us)
           OR coalesce(a.ci_low_us, a.median_us) > 1.03 * coalesce(b.ci_high_us, b.median_us) AS apart
  FROM (SELECT DISTINCT params FROM points)
  LEFT JOIN (SELECT * FROM points WHERE side = 'a') AS a USING (params)
  LEFT JOIN (SELECT * FROM points WHERE side = 'b') AS b USING (params)
)
SELECT what, a, b, b_over_a FROM (
  SELECT 1 AS part, what, a, b, NULL AS b_over_a FROM fact_pairs WHERE a IS NOT b
  UNION ALL
  SELECT 1, 'file text', length(a.source) || ' characters', length(b.source) || ' characters', NULL
  FROM run_a AS a, run_b AS b WHERE a.source != b.source
  UNION ALL
  SELECT DISTINCT 2, 'code hash of ' || a.name, a.code_hash, b.code_hash, NULL
  FROM pairs JOIN kernels AS a ON a.point_id = a_id JOIN kernels AS b ON b.point_id = b_id AND b.name = a.name
  WHERE a.code_hash != b.code_hash
  UNION ALL
  SELECT DISTINCT 2, 'state', a_state, b_state, NULL FROM pairs WHERE a_state != b_state
  UNION ALL
  SELECT 3, params, iif(a_status = 'ok', a_time, coalesce(a_status, 'absent')),
         iif(b_status = 'ok', b_time, coalesce(b_status, 'absent')), iif(alike, round(ratio, 3), NULL)
  FROM pairs WHERE a_status IS NOT b_status OR NOT alike OR apart
  UNION ALL
  SELECT 0, 'no such pair of runs', :a, :b, NULL WHERE NOT EXISTS (SELECT * FROM sides)
)
ORDER BY part, b_over_a DESC, what;
