"""Reports on a runner store. They read its public views, and start the runner binary for anything that writes."""
