-- Times are in microseconds, dates in UTC ISO 8601. Names that start with runner_ are private; docs/store.md
-- describes the others. A released migration never changes: add the next one instead.

CREATE TABLE runs (
  run_id INTEGER PRIMARY KEY AUTOINCREMENT,
  run_uuid TEXT NOT NULL UNIQUE,
  batch TEXT NOT NULL,
  -- It names views, and SQL names ignore letter case.
  experiment TEXT NOT NULL COLLATE NOCASE,
  question TEXT,
  file TEXT NOT NULL,
  started_at TEXT NOT NULL,
  finished_at TEXT,
  status TEXT NOT NULL CHECK (status IN ('running', 'complete', 'interrupted', 'aborted')),
  filtered INTEGER NOT NULL,
  predicted INTEGER NOT NULL,
  planned_points INTEGER NOT NULL,
  host TEXT NOT NULL,
  gpu TEXT NOT NULL,
  gpu_uuid TEXT,
  driver TEXT,
  toolkit TEXT,
  runner_version TEXT NOT NULL,
  git_commit TEXT,
  git_dirty INTEGER,
  seed INTEGER NOT NULL,
  arguments TEXT NOT NULL,
  environment TEXT NOT NULL,
  tags TEXT NOT NULL,
  -- Last, so that reading the other columns doesn't read it.
  source TEXT NOT NULL
);
CREATE INDEX runner_runs_by_batch ON runs (experiment, batch);

-- A run's parameters and metrics, from which its experiment's views are made.
CREATE TABLE runner_columns (
  run_id INTEGER NOT NULL REFERENCES runs,
  position INTEGER NOT NULL,
  name TEXT NOT NULL,
  kind TEXT NOT NULL,
  unit TEXT,
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE TABLE runner_points (
  point_id INTEGER PRIMARY KEY,
  run_id INTEGER NOT NULL REFERENCES runs,
  -- In the file's order. Points are measured, and so numbered, in a shuffled one.
  position INTEGER NOT NULL,
  params TEXT NOT NULL,
  status TEXT NOT NULL CHECK (status IN ('ok', 'skipped', 'failed', 'wrong', 'crashed', 'timeout')),
  error TEXT,
  clock TEXT NOT NULL,
  cache TEXT NOT NULL,
  samples INTEGER NOT NULL,
  median_us REAL CHECK ((median_us IS NOT NULL) = (status = 'ok')),
  min_us REAL,
  ci_low_us REAL,
  ci_high_us REAL,
  stop_reason TEXT,
  baseline_id INTEGER REFERENCES runner_points,
  speedup REAL,
  overlap REAL,
  concurrency INTEGER,
  ideal_us REAL,
  same_as INTEGER REFERENCES runner_points
);
CREATE UNIQUE INDEX runner_points_by_position ON runner_points (run_id, position);

CREATE VIEW results AS
SELECT point_id, run_id, experiment, params, p.status, error, clock, cache, samples, median_us, min_us, ci_low_us,
       ci_high_us, stop_reason, baseline_id, speedup, overlap, concurrency, ideal_us, same_as, predicted
FROM runner_points AS p JOIN runs USING (run_id);

CREATE TABLE samples (
  point_id INTEGER NOT NULL REFERENCES runner_points,
  metric TEXT NOT NULL,
  sample INTEGER NOT NULL,
  value_us REAL NOT NULL,
  PRIMARY KEY (point_id, metric, sample)
) WITHOUT ROWID;

CREATE TABLE metrics (
  point_id INTEGER NOT NULL REFERENCES runner_points,
  name TEXT NOT NULL,
  value REAL NOT NULL,
  PRIMARY KEY (point_id, name)
) WITHOUT ROWID;

CREATE TABLE operations (
  point_id INTEGER NOT NULL REFERENCES runner_points,
  step INTEGER NOT NULL,
  step_line INTEGER NOT NULL,
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  stream TEXT NOT NULL,
  start_us REAL NOT NULL,
  end_us REAL NOT NULL,
  bytes INTEGER,
  grid TEXT,
  block TEXT
);
CREATE INDEX runner_operations_by_point ON operations (point_id);

CREATE TABLE expectations (
  run_id INTEGER NOT NULL REFERENCES runs,
  -- NULL where the expectation was tried on no point.
  point_id INTEGER REFERENCES runner_points,
  number INTEGER NOT NULL,
  line INTEGER NOT NULL,
  that TEXT NOT NULL,
  condition TEXT,
  outcome TEXT NOT NULL CHECK (outcome IN ('held', 'failed', 'not_evaluated')),
  detail TEXT
);
CREATE INDEX runner_expectations_by_run ON expectations (run_id);

CREATE TABLE findings (
  point_id INTEGER NOT NULL REFERENCES runner_points,
  code TEXT NOT NULL,
  message TEXT NOT NULL,
  remedy TEXT,
  control_speedup REAL
);
CREATE INDEX runner_findings_by_point ON findings (point_id);

CREATE TABLE kernels (
  point_id INTEGER NOT NULL REFERENCES runner_points,
  name TEXT NOT NULL,
  code_hash TEXT,
  compiler TEXT,
  registers INTEGER,
  occupancy REAL
);

CREATE TABLE telemetry (
  point_id INTEGER PRIMARY KEY REFERENCES runner_points,
  sm_clock_mhz INTEGER,
  memory_clock_mhz INTEGER,
  throttle_reasons TEXT,
  temperature_c REAL,
  energy_j REAL
);

CREATE TABLE acceptances (
  experiment TEXT NOT NULL COLLATE NOCASE,
  params TEXT,
  run_id INTEGER NOT NULL REFERENCES runs,
  accepted_at TEXT NOT NULL,
  reason TEXT
);
