-- Whether some point of a run has a time but no trace, or kernels but no counters. --fail-on reads these.
ALTER TABLE runner_origins ADD COLUMN lacks_traces INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runner_origins ADD COLUMN lacks_counts INTEGER NOT NULL DEFAULT 0;
