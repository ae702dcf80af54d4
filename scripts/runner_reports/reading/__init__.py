"""What `report` and `compare` share: finding runs, joining their shards, and putting their values into words."""
