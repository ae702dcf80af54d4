-- Sweeps that are split, resumed and kept for years.

-- I/N, as given to --shard.
ALTER TABLE runs ADD COLUMN shard TEXT;
-- When `runner prune` dropped its samples and operations.
ALTER TABLE runs ADD COLUMN pruned_at TEXT;
-- As JSON: `bytes` or `seconds`, for each parameter that was written with such a unit.
ALTER TABLE runs ADD COLUMN units TEXT NOT NULL DEFAULT '{}';
UPDATE runs SET units = (
  SELECT json_group_object(name, unit) FROM runner_columns AS c WHERE c.run_id = runs.run_id AND unit IS NOT NULL);

-- What --resume holds a run to: hashes of its command's files and options, of its points' plans, and of the binary.
CREATE TABLE runner_origins (
  run_id INTEGER PRIMARY KEY REFERENCES runs,
  selection TEXT NOT NULL,
  plans TEXT NOT NULL,
  program TEXT NOT NULL
);

-- Each measurement of a run that isn't complete, as that binary holds it in memory, less the samples.
CREATE TABLE runner_checkpoints (
  point_id INTEGER PRIMARY KEY REFERENCES runner_points,
  measurement BLOB NOT NULL,
  diagnosed INTEGER NOT NULL
);
