-- What a reader needs in order to trust a time: the state that its passes began from, whether a finding doubts it,
-- why its run was made, and which files that run read.

-- NULL where there is no time.
ALTER TABLE runner_points ADD COLUMN state TEXT CHECK (state IN ('kept', 'fresh'));
ALTER TABLE runner_points ADD COLUMN doubtful INTEGER NOT NULL DEFAULT 0;
-- Up to version 4, every pass began from what the last one left, and `cold` meant what `dirty` means now.
UPDATE runner_points SET
  state = iif(status = 'ok', 'kept', NULL),
  cache = iif(cache = 'cold', 'dirty', cache),
  doubtful = status = 'ok' AND point_id IN (
    SELECT point_id FROM findings WHERE code IN ('noisy', 'throttled', 'gpu_shared', 'no_work', 'untouched_output'));

DROP VIEW results;
CREATE VIEW results AS
SELECT point_id, run_id, experiment, params, p.status, error, clock, cache, samples, median_us, min_us, ci_low_us,
       ci_high_us, stop_reason, baseline_id, speedup, overlap, concurrency, ideal_us, same_as, predicted, state,
       doubtful
FROM runner_points AS p JOIN runs USING (run_id);

ALTER TABLE runs ADD COLUMN purpose TEXT NOT NULL DEFAULT 'sweep'
  CHECK (purpose IN ('sweep', 'nightly', 'confirm', 'ab', 'trace'));
-- `runner nightly` passes a batch id such as nightly-20260314T021700Z-5f3a9c. The arguments keep it, even where
-- `merge --batch` has moved the run.
UPDATE runs SET purpose = 'nightly' WHERE arguments GLOB '*"--batch=nightly-????????T??????Z-??????"*';
UPDATE runs SET purpose = 'confirm' WHERE json_extract(tags, '$.nightly') = 'confirm';

-- Public. The files that a run read, other than the experiment and the source text in `sources`.
CREATE TABLE runner_inputs (
  run_id INTEGER NOT NULL REFERENCES runs,
  path TEXT NOT NULL,
  hash TEXT NOT NULL,
  PRIMARY KEY (run_id, path)
) WITHOUT ROWID;

-- `merge` looks up each run's acceptances, and `regressions` each experiment's.
CREATE INDEX runner_acceptances_by_experiment ON acceptances (experiment);
CREATE INDEX runner_acceptances_by_run ON acceptances (run_id);
