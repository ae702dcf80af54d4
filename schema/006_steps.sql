-- Which step of the file a finding or an operation belongs to, and how a finding is to be shown.

-- One more than the step's byte offset in runs.source. NULL for the whole point, and in older runs.
ALTER TABLE findings ADD COLUMN step_id INTEGER;
ALTER TABLE operations ADD COLUMN step_id INTEGER;

ALTER TABLE findings ADD COLUMN kind TEXT NOT NULL DEFAULT 'cost' CHECK (kind IN ('cost', 'fault', 'doubt', 'note'));
UPDATE findings SET kind = 'fault' WHERE code IN ('race', 'uncovered_elements', 'same_code');
UPDATE findings SET kind = 'doubt'
  WHERE code IN ('noisy', 'throttled', 'gpu_shared', 'no_work', 'untouched_output', 'two_modes');
UPDATE findings SET kind = 'note' WHERE code = 'state_drift';

-- 1 if it costs too little to be printed.
ALTER TABLE findings ADD COLUMN minor INTEGER NOT NULL DEFAULT 0;
UPDATE findings SET minor = 1
  WHERE kind = 'cost' AND cost_us < 0.02 * (SELECT median_us FROM runner_points WHERE point_id = findings.point_id);
