"""What the commands share: finding runs, joining their shards, and putting their values into words."""
