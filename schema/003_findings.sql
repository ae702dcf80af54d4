-- Why a point is slow: what each finding names and costs, what each operation waited for, and the state of the GPU.

ALTER TABLE findings ADD COLUMN line INTEGER;
ALTER TABLE findings ADD COLUMN cost_us REAL;
ALTER TABLE findings ADD COLUMN control TEXT;

ALTER TABLE operations ADD COLUMN waited_for TEXT;
ALTER TABLE operations ADD COLUMN waited_us REAL;

ALTER TABLE telemetry ADD COLUMN power_w REAL;
ALTER TABLE telemetry ADD COLUMN other_processes INTEGER;
